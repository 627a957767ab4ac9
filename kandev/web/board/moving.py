"""A card's menu, and moves made on the board."""

from dataclasses import dataclass

from django.http import HttpResponse
from django.views.decorators.http import require_POST

from kandev.core.records import find
from kandev.projects.models import WorkflowStep
from kandev.tasks import flow
from kandev.tasks.models import ApprovalKind, Task, TaskState
from kandev.tasks.next_turn import next_turn_in
from kandev.tasks.steps import cards_of
from kandev.web.board.columns import count_by_step
from kandev.web.http import Request, done, page
from kandev.web.task.links import board_url, visible_task
from kandev.web.task.outcome import acted_on
from kandev.web.task.upcoming import load_steps, upcoming


@dataclass(frozen=True)
class Destination:
    step: WorkflowStep
    refusal: str = ""  # in one word
    note: str = ""


def destinations(task: Task) -> list[Destination]:
    """Return each step of the task's workflow, with the effect of a move there. Call `load_steps` first."""
    steps = task.workflow_step.workflow.steps.all()
    counts = count_by_step(Task.objects.on_board(), [step.pk for step in steps if step.wip_limit])
    unapproved = any(approval.kind == ApprovalKind.RIGHTS for approval in task.holding_approvals)
    return [_destination(task, step, counts.get(step.pk, 0), unapproved) for step in steps]


def onward(task: Task, places: list[Destination]) -> Destination | None:
    """Return the next step, if the task's turn has finished and a manual move there would start another."""
    ahead = next((one for one in places if one.step.position > task.workflow_step.position), None)
    waits = task.latest_session and task.state == TaskState.IDLE
    # A step that starts the agent itself also has its own rule for moving on.
    if waits and ahead and not ahead.refusal and ahead.step.starts_agent and not task.workflow_step.starts_agent:
        return ahead
    return None


def menu(request: Request, task_id: str) -> HttpResponse:
    task = visible_task(request, task_id)
    load_steps(task)
    others = cards_of(task.workflow_step).values_list("pk", flat=True)
    above = list(others.filter(position__lt=task.position).order_by("-position")[:2])
    context = {
        "task": task,
        "board_url": board_url(task),
        "upcoming": upcoming(task),
        "destinations": [one for one in destinations(task) if one.step != task.workflow_step],
        "above": above,
        "below": others.filter(position__gt=task.position).order_by("position").first(),
    }
    return page(request, "board/menu.html", context, "dialog")


@require_POST
def place(request: Request, task_id: str) -> HttpResponse:
    """Move the card to `step`, or within its own. `above` is the card to put it under, and empty for the top."""
    task, sent = visible_task(request, task_id), request.POST
    step = find(WorkflowStep.objects.visible_to(request.user), sent.get("step", task.workflow_step_id))
    moves = step.pk != task.workflow_step_id
    if "above" in sent:
        task = flow.drop_task(request.user, task, step, visible_task(request, sent["above"]) if sent["above"] else None)
    else:
        task = flow.move_task(request.user, task, step)
    return acted_on(request, task, board_url(task)) if moves else done(request, board_url(task))


def _destination(task: Task, step: WorkflowStep, count: int, unapproved: bool) -> Destination:
    if step == task.workflow_step:
        return Destination(step)
    if not step.allow_manual_move:
        return Destination(step, "closed", "Closed: only the workflow moves tasks here")
    if 0 < step.wip_limit <= count:
        return Destination(step, "full", f"Full: {count} / {step.wip_limit}")
    if step.starts_agent and not task.busy:
        profile = next_turn_in(task, step).profile
        runs = f": {profile.label}" if profile else ""
        return Destination(step, note=f"{'Asks for approval to start' if unapproved else 'Starts'} the agent{runs}")
    return Destination(step)
