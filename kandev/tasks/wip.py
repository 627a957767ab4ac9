"""Fills the free places of steps with a WIP limit: with tasks that wait for room, and with those that a step pulls."""

from django.db.models import Exists, QuerySet

from kandev.projects.models import WorkflowStep
from kandev.tasks import activity
from kandev.tasks.blockers import unfinished_blockers
from kandev.tasks.entering import advance
from kandev.tasks.models import Task, TaskState
from kandev.tasks.steps import cards_of, has_room


def fill_steps(task: Task) -> None:
    """Fill free places after a task has left a step. The task is reloaded, since it may have moved too."""
    if fill_workspace(task.workspace_id):
        task.refresh_from_db()


def fill_workspace(workspace_id: str, *, pull: bool = True) -> bool:
    """Move waiting and pulled tasks into steps with room, and return whether any task moved."""
    steps = list(
        WorkflowStep.objects.filter(workflow__workspace=workspace_id).exclude(wip_limit=0, waiting=None).distinct()
    )
    moved: set[str] = set()  # each moves at most once, so no arrangement of steps can go round for ever
    while due := next(((one, step) for step in steps if (one := _next_for(step, moved, pull))), None):
        moved.add(due[0].pk)
        advance(*due)
    ring = _ring_of_waiting(steps)
    for task, step in ring:
        advance(task, step)
    return bool(moved or ring)


def waiting_for_room() -> QuerySet[Task]:
    return Task.objects.on_board().filter(state=TaskState.IDLE, next_step__isnull=False)


def _ring_of_waiting(steps: list[WorkflowStep]) -> list[tuple[Task, WorkflowStep]]:
    """Find a cycle of tasks that each wait for the next one's full step.

    Moving them together changes no step's count.
    """
    waiting = waiting_for_room().filter(next_step__in=steps).order_by("-state_since")
    leaving = {task.workflow_step_id: (task, task.next_step) for task in waiting if task.next_step}
    for first in leaving:
        ring = [first]
        while (following := leaving[ring[-1]][1].pk) in leaving and following not in ring:
            ring.append(following)
        if following == first:
            return [leaving[step_id] for step_id in ring]
    return []


def _next_for(step: WorkflowStep, moved: set[str], pull: bool) -> Task | None:
    if not has_room(step):
        return None
    if waiting := waiting_for_room().filter(next_step=step).exclude(pk__in=moved).order_by("state_since").first():
        return waiting
    if not (pull and step.wip_limit and step.pull_from_step):
        return None
    ready = cards_of(step.pull_from_step).filter(~Exists(unfinished_blockers()), state=TaskState.IDLE)
    return activity.not_halted(ready).exclude(pk__in=moved).order_by("position").first()
