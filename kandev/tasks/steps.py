"""A task's step and its position in that column. The effects of a move are in `entering`."""

from django.db.models import F, Max, Min, QuerySet

from kandev.core.records import store
from kandev.errors import Conflict
from kandev.projects.models import WorkflowStep
from kandev.tasks.models import Task

CLOSEST = 1e-6


def cards_of(step: WorkflowStep) -> QuerySet[Task]:
    return step.tasks.filter(archived_at=None)


def has_room(step: WorkflowStep) -> bool:
    return not step.wip_limit or cards_of(step).count() < step.wip_limit


def require_room(step: WorkflowStep) -> None:
    if not has_room(step):
        raise Conflict(
            f"The step “{step}” is at its WIP limit of {step.wip_limit}. Move a task out of it, or raise the limit.",
            code="wip_limit",
        )


def arrival(step: WorkflowStep) -> float:
    """Return a new card's position: at the top, or at the bottom of a step that another step pulls from."""
    ends = cards_of(step).aggregate(top=Min("position"), bottom=Max("position"))
    is_queue = WorkflowStep.objects.filter(pull_from_step=step).exists()
    return float((ends["bottom"] or 0) + 1 if is_queue else (ends["top"] or 0) - 1)


def place_after(task: Task, above: Task | None) -> None:
    """Put the card right under `above`. Without one that is still in its column, it goes on top."""
    others = cards_of(task.workflow_step).exclude(pk=task.pk)
    upper = others.filter(pk=above.pk).values_list("position", flat=True).first() if above else None
    below = others if upper is None else others.filter(position__gt=upper)
    lower = below.aggregate(next=Min("position"))["next"]
    if upper is None:
        position = (lower or 0) - 1
    elif lower is None:
        position = upper + 1
    else:
        if lower - upper < CLOSEST:
            below.update(position=F("position") + 1)
            lower += 1
        position = (upper + lower) / 2
    store(task, position=position)


def mode_of(step: WorkflowStep) -> str:
    """Return the mode that the step sets for as long as a task is in it."""
    return str(step.actions("on_enter").get("set_session_mode", {}).get("mode", ""))


def planning_on_entering(step: WorkflowStep, task: Task | None = None) -> bool:
    """Return whether the task would be in plan mode in this step. Plan mode lasts until an action ends it."""
    goes_on = task and task.planning and "disable_plan_mode" not in task.workflow_step.actions("on_exit")
    return bool(goes_on) or "enable_plan_mode" in step.actions("on_enter")


def step_for_start(task: Task) -> WorkflowStep | None:
    """Where Start moves the task: up to the start step, from an earlier one."""
    start = task.workflow_step.workflow.start_step()
    return start if task.workflow_step.position < start.position else None


def step_for_message(task: Task) -> WorkflowStep | None:
    """Where a message moves the task before its agent gets it."""
    step = task.workflow_step.destination("on_turn_start")
    return None if step == task.workflow_step else step
