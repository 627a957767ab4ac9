"""A person's answer to a task that is held."""

import hashlib
from dataclasses import dataclass

from django.db import transaction

from kandev.errors import Conflict
from kandev.preferences.services import limits_of
from kandev.sessions.messages import change_messages
from kandev.sessions.models import Status
from kandev.tasks import budgets, editing, running
from kandev.tasks.models import Task, TaskState


@dataclass(frozen=True)
class Proposal:
    """What approving a held task would do, besides what the task itself says."""

    prompts: list[str]
    more_usd: float | None  # that its family may then spend, where a budget holds it
    fingerprint: str  # changes with anything that a person weighs before approving


def proposal_of(task: Task) -> Proposal:
    _require_held(task)
    prompts, profile = running.prompts_on_start(task), task.active_profile
    more_usd = budgets.extension(limits_of(task.owner)) if task.approval_code == "budget" else None
    rights = profile and (profile.pk, profile.model, profile.mode, profile.auto_approve)
    shown = (task.title, task.approval_reason, rights, task.planning, task.step_mode, prompts, more_usd)
    return Proposal(prompts, more_usd, hashlib.sha256(repr(shown).encode()).hexdigest()[:16])


@transaction.atomic
def approve_task(task: Task, agent_profile_id: str | None = None, *, seen: str | None = None) -> Task:
    """Start it, on another profile if one is given. `seen` is the fingerprint of what the person was shown."""
    task = running.locked(task)
    if seen not in (proposal_of(task).fingerprint, None):
        raise Conflict("This task has changed since you looked. Read it again, then approve.", code="changed")
    if task.approval_code == "budget":
        budgets.allow_more(task)
    if agent_profile_id:
        editing.update_task(task, agent_profile_id=agent_profile_id)
    return running.start_in_place(task)


@transaction.atomic
def reject_task(task: Task) -> Task:
    """It stays on the board and does not start. An agent that asks again is held again."""
    task = running.locked(task)
    _require_held(task)
    if session := task.latest_session:  # or they would go along with the person's next message
        asked = running.unsent(task).filter(data__has_key="from_task").exclude(data__has_key="step")
        change_messages(session, asked, status=Status.SET_ASIDE)
    return running.stop_task(task)


def _require_held(task: Task) -> None:
    if task.state != TaskState.AWAITING_APPROVAL:
        raise Conflict("This task is not waiting for approval.", code="not_waiting")
