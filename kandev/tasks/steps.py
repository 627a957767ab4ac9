"""A task's step and its place in that column. What a move sets off for other tasks and for its agent is in `flow`."""

from typing import Any

from django.db.models import F, Max, Min, QuerySet
from django.utils import timezone

from kandev.errors import Conflict
from kandev.projects.models import WorkflowStep
from kandev.sessions.messages import next_revision
from kandev.sessions.states import store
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
    """A card arrives on top, except in a step that another pulls from: that is a queue."""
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


def modes_on_entering(step: WorkflowStep, *, planning: bool = False) -> dict[str, Any]:
    """A step's own mode lasts while the task is in it. Plan mode lasts until an action ends it."""
    actions = step.actions("on_enter")
    return {
        "step_mode": actions.get("set_session_mode", {}).get("mode", ""),
        "planning": planning or "enable_plan_mode" in actions,
    }


def on_entering(task: Task, step: WorkflowStep, *, own_profile: bool = False) -> dict[str, Any]:
    """From here on the task runs on the step's profile if it names one, else, or if told so, on its own."""
    profile = None if own_profile else step.agent_profile
    still_planning = task.planning and "disable_plan_mode" not in task.workflow_step.actions("on_exit")
    return {
        "workflow_step": step,
        "step_profile": profile,
        "plan_ready": False,
        "profile_repicked": task.profile_repicked and profile is None,
        **modes_on_entering(step, planning=still_planning),
    }


def put_in(task: Task, step: WorkflowStep, *, own_profile: bool = False) -> None:
    fields = on_entering(task, step, own_profile=own_profile)
    store(task, position=arrival(step), next_step=None, signalled=False, active_at=timezone.now(), **fields)


def reset_context(task: Task) -> None:
    """A step that brings in a profile of its own resets only that one, so the task's own agent forgets nothing."""
    if task.step_profile_id:
        store(task, profile_context_from=task.profile_context_from | {task.step_profile_id: next_revision()})
    else:
        store(task, context_from=next_revision())


def step_for_message(task: Task) -> WorkflowStep | None:
    """Where a message moves the task before its agent gets it."""
    step = task.workflow_step.destination("on_turn_start")
    return None if step == task.workflow_step else step
