"""A person's answer to a task that is held."""

import hashlib

from django.db import transaction

from kandev.board.models import Task, TaskState
from kandev.errors import Conflict
from kandev.tasks import budgets, editing, running


def fingerprint(task: Task) -> str:
    """Changes with anything that a person weighs before approving."""
    profile = task.active_profile
    rights = profile and (profile.pk, profile.model, profile.mode, profile.auto_approve)
    shown = (task.approval_reason, rights, task.planning, task.step_mode, running.prompts_on_start(task))
    return hashlib.sha256(repr(shown).encode()).hexdigest()[:16]


@transaction.atomic
def approve_task(task: Task, agent_profile_id: str | None = None, *, seen: str = "") -> Task:
    """Start it, on another profile if one is given. `seen` is the fingerprint of what the person was shown."""
    task = _held(task)
    if seen and seen != fingerprint(task):
        raise Conflict("This task has changed since you looked. Read it again, then approve.", code="changed")
    if task.approval_code == "budget":
        budgets.allow_more(task)
    if agent_profile_id:
        editing.update_task(task, agent_profile_id=agent_profile_id)
    return running.start_in_place(task)


@transaction.atomic
def reject_task(task: Task) -> Task:
    """It stays on the board and does not start. An agent that asks again is held again."""
    return running.stop_task(_held(task))


def _held(task: Task) -> Task:
    task = running.locked(task)
    if task.state != TaskState.AWAITING_APPROVAL:
        raise Conflict("This task is not waiting for approval.", code="not_waiting")
    return task
