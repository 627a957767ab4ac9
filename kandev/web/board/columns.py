"""The board's columns. Only the cards that are shown are loaded, and the others are just counted."""

from dataclasses import dataclass

from django.db.models import Count, Prefetch, Q, QuerySet, prefetch_related_objects

from kandev.core.records import text_problem
from kandev.projects.models import Workflow, WorkflowStep
from kandev.tasks.models import Task
from kandev.tasks.profile_choice import steps_to_show
from kandev.web.board.cards import Card, cards
from kandev.web.http import Request, number

CARDS = 25
MAX_CARDS = 2000
MAX_KEPT = 20


@dataclass(frozen=True)
class Column:
    step: WorkflowStep
    total: int
    found: int
    cards: list[Card]
    pulls_from: WorkflowStep | None
    more_url: str

    @property
    def more(self) -> int:
        return self.found - len(self.cards)

    @property
    def full(self) -> bool:
        return 0 < self.step.wip_limit <= self.total


def columns_of(request: Request, workflow: Workflow, found: QuerySet[Task] | None, *, archived: bool) -> list[Column]:
    """Build the workflow's columns. `found` is the tasks that match the filters, or None without filters."""
    prefetch_related_objects([workflow], Prefetch("steps", steps_to_show()))
    steps = {step.pk: step for step in workflow.steps.all()}
    everything = Task.objects.filter(archived_at__isnull=not archived)
    tasks = everything if found is None else everything & found
    totals = count_by_step(everything, list(steps))
    counts = totals if found is None else count_by_step(tasks, list(steps))

    order = "-archived_at" if archived else "position"
    limits = {pk: min(number(request, f"cards.{pk}") or CARDS, MAX_CARDS) for pk in steps}
    # The cards that the person has just moved or added stay in view, however far down they are.
    kept = [pk for pk in request.GET.getlist("card")[:MAX_KEPT] if not text_problem(pk)]
    # One subquery a column stops early in the index, where a window function would number every task.
    tops = Q(pk__in=tasks.filter(pk__in=kept, workflow_step__in=list(steps)).values("pk") if kept else [])
    for pk in counts:
        tops |= Q(pk__in=tasks.filter(workflow_step=pk).order_by(order).values("pk")[: limits[pk] + len(kept)])
    shown = cards(Task.objects.filter(tops).order_by(order), request.user, steps)
    return [
        Column(
            step,
            total=totals.get(pk, 0),
            found=counts.get(pk, 0),
            cards=_in_view([card for card in shown if card.step_id == pk], limits[pk], kept),
            pulls_from=steps.get(step.pull_from_step_id or "") if step.wip_limit else None,
            more_url=_more_url(request, step, limits[pk] * 2) if limits[pk] < MAX_CARDS else "",
        )
        for pk, step in steps.items()
    ]


def _in_view(loaded: list[Card], limit: int, kept: list[str]) -> list[Card]:
    """Return the first `limit` cards, and the `kept` ones among the rest."""
    shown, apart = loaded[:limit], False
    for card in loaded[limit:]:
        if card.id in kept:
            shown.append(card._replace(apart=apart))
        else:
            apart = True
    return shown


def count_by_step(tasks: QuerySet[Task], step_ids: list[str]) -> dict[str, int]:
    return dict(tasks.filter(workflow_step__in=step_ids).values_list("workflow_step").annotate(n=Count("*")).order_by())


def _more_url(request: Request, step: WorkflowStep, limit: int) -> str:
    query = request.GET.copy()
    query["step"], query[f"cards.{step.pk}"] = step.pk, str(limit)
    return f"?{query.urlencode()}"
