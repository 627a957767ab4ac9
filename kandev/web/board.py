"""The board."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Count, F, QuerySet
from django.db.models.functions import Coalesce
from django.http import HttpResponse

from kandev.board.models import Task, TaskState, Workflow, WorkflowStep, Workspace
from kandev.core.records import find
from kandev.tasks.sample import sample_workspace
from kandev.web.first_run import checklist
from kandev.web.http import Request, number, page

CARDS = 25
MAX_CARDS = 2000


@dataclass(frozen=True)
class Column:
    step: WorkflowStep
    count: int
    cards: list[dict[str, Any]]

    @property
    def more(self) -> int:
        return self.count - len(self.cards)


def board(request: Request) -> HttpResponse:
    workspaces = list(Workspace.objects.visible_to(request.user).only("name"))
    workspace = _chosen_workspace(request, workspaces)
    context: dict[str, Any] = {"workspaces": workspaces, "workspace": workspace}
    if workspace:
        workflows = list(workspace.workflows.all())
        workflow = next(
            (one for one in workflows if one.pk == request.GET.get("workflow")), next(iter(workflows), None)
        )
        limit = min(number(request, "cards") or CARDS, MAX_CARDS)
        columns = _columns(workflow, limit, archived="archived" in request.GET) if workflow else []
        context |= {"workflows": workflows, "workflow": workflow, "columns": columns, "next_limit": limit * 2}
        context["only_sample"] = len(workspaces) == 1 and workspace == sample_workspace()
        context["shown_step"] = _shown_step(request, columns)
    if not any(column.count for column in context.get("columns", ())) and not (workspace and workspace.tasks.exists()):
        context["first_run"] = checklist(workspace)
    return page(request, "board/page.html", context, "board")


def cards(tasks: QuerySet[Task]) -> list[dict[str, Any]]:
    """What a card shows: the session that last ran, or else the profile that will."""
    rows = tasks.values(
        *("id", "title", "state", "agent_made"),
        will_run=Coalesce("step_profile__name", "agent_profile__name"),
        will_use=Coalesce("step_profile__model", "agent_profile__model"),
        kind=Coalesce("step_profile__agent__kind", "agent_profile__agent__kind"),
        ran=F("latest_session__profile_name"),
        ran_kind=F("latest_session__agent_profile__agent__kind"),
        asked=F("latest_session__requested_model"),
        used=F("latest_session__effective_model"),
        fell_back=F("latest_session__fell_back"),
    )
    return [
        {
            "id": row["id"],
            "title": row["title"],
            "state": row["state"],
            "state_label": TaskState(row["state"]).label if row["state"] != TaskState.IDLE else "",
            "agent_made": row["agent_made"],
            "profile": row["ran"] or row["will_run"],
            "model": (row["used"] or row["asked"]) if row["ran"] else row["will_use"],
            "scripted": (row["ran_kind"] if row["ran"] else row["kind"]) == "demo",
            "fell_back": row["fell_back"],
        }
        for row in rows
    ]


def _chosen_workspace(request: Request, workspaces: list[Workspace]) -> Workspace | None:
    """The one in the address, else the one that this browser saw last, else the first."""
    if asked := request.GET.get("workspace"):
        workspace = find(Workspace.objects.visible_to(request.user), asked)
        if request.session.get("workspace") != asked and not request.htmx:
            request.session["workspace"] = asked
        return workspace
    last = request.session.get("workspace")
    return next((one for one in workspaces if one.pk == last), next(iter(workspaces), None))


def _columns(workflow: Workflow, limit: int, *, archived: bool) -> list[Column]:
    steps = list(workflow.steps.all())
    tasks = Task.objects.filter(archived_at__isnull=not archived)
    counts = dict(tasks.filter(workflow_step__in=steps).values_list("workflow_step").annotate(n=Count("*")).order_by())
    return [
        Column(step, counts.get(step.pk, 0), cards(tasks.filter(workflow_step=step).order_by("position")[:limit]))
        for step in steps
    ]


def _shown_step(request: Request, columns: list[Column]) -> WorkflowStep | None:
    """The column that a phone shows: the one asked for, else the one that most needs a look."""

    def interest(column: Column) -> tuple[bool, ...]:
        states = {card["state"] for card in column.cards}
        return (
            column.step.pk == request.GET.get("step"),
            TaskState.NEEDS_INPUT in states,
            bool(states - {"idle"}),
            bool(states),
        )

    return max(columns, key=interest).step if columns else None
