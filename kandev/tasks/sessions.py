"""Which session a task's next turn belongs to."""

import hashlib
import json
from copy import copy
from typing import Any

from kandev.agents.models import AgentProfile
from kandev.sessions import messages
from kandev.sessions.models import BUSY, MessageType, Session, SessionState
from kandev.sessions.states import end_session, set_state, store
from kandev.tasks.models import Task
from kandev.tasks.steps import on_entering, step_for_message

LAUNCH_FIELDS = (
    *("model", "fallback_model", "auto_fallback", "mode", "auto_approve"),
    *("config_options", "cli_flags", "command_prefix", "env_vars"),
)
# A session lasts only while these stay as they are.
KEPT = ("profile_digest", "mode", "planning", "context_from")


def session_for(task: Task) -> Session:
    """The latest session if the task's profile is still the one that it recorded, else a new one.

    So a session's record is never rewritten. A new session takes over the prompts that wait in the old one.
    """
    assert task.active_profile
    task.active_profile.require_usable()
    latest, session = task.latest_session, _upcoming(task, task.active_profile)
    if latest:
        latest.task = task
    if session is not latest:
        session.save()
        if latest:
            _hand_over(latest, session)
        store(task, latest_session=session)
    return session


def session_for_message(task: Task) -> Session | None:
    """The session that a message sent now would go to, which may not be stored yet. Nothing is written."""
    moved = copy(task)
    if step := step_for_message(task):
        for name, value in on_entering(task, step, own_profile=task.profile_repicked).items():
            setattr(moved, name, value)
    return _upcoming(moved, moved.active_profile) if moved.active_profile else None


def is_like(session: Session, other: Session) -> bool:
    """Whether they run the same way."""
    return all(getattr(session, name) == getattr(other, name) for name in ("agent_profile_id", *KEPT))


def _upcoming(task: Task, profile: AgentProfile) -> Session:
    session = Session(task=task, agent_profile=profile, profile_reason=_reason(task), **_snapshot(task, profile))
    if (latest := task.latest_session) and latest.agent_profile_id == profile.pk:
        if is_like(latest, session) and latest.state != SessionState.FAILED:
            return latest
        _carry_on(latest, session)
    return session


def _carry_on(old: Session, new: Session) -> None:
    """A person's switch holds until it is refused, or the profile is edited in that respect."""
    was_refused = old.error_code == "model_refused" and old.requested_model == old.chosen_model
    if old.profile_digest == new.profile_digest and not was_refused:
        new.chosen_model = old.chosen_model
    if (old.mode, old.planning) == (new.mode, new.planning) and old.error_code != "mode_unavailable":
        new.chosen_mode = old.chosen_mode
    if old.chosen_mode != new.chosen_mode:
        new.effective_mode = old.effective_mode  # so that the launch warns if it runs in another
    # The same agent can load its own history. Some then keep the old mode, so the launch must know which to set.
    same_mode = (old.mode, old.chosen_mode, old.planning) == (new.mode, new.chosen_mode, new.planning)
    if old.context_from == new.context_from and (same_mode or new.mode or new.agent_profile.agent.entry):
        new.acp_session_id, new.reported_cost_usd = old.acp_session_id, old.reported_cost_usd


def _hand_over(old: Session, new: Session) -> None:
    if old.agent_profile_id == new.agent_profile_id and old.chosen_model and not new.chosen_model:
        why = "it was refused" if old.profile_digest == new.profile_digest else "the profile was edited"
        text = f"The switch to “{old.chosen_model}” has ended, since {why}. The profile's own model is asked for again."
        messages.add_message(new, MessageType.WARNING, text, data={"code": "switch_ended"})
    was_queued = old.state == SessionState.QUEUED
    messages.change_messages(new, messages.queued_prompts(old), session_id=new.pk)
    if old.state in (*BUSY, SessionState.IDLE):
        end_session(old, SessionState.IDLE if old.model_outcome else SessionState.STOPPED)
    if was_queued:
        set_state(new, SessionState.QUEUED, queued_at=old.queued_at)


def _snapshot(task: Task, profile: AgentProfile) -> dict[str, Any]:
    launch = [profile.agent.command, *(getattr(profile, name) for name in LAUNCH_FIELDS)]
    return {
        "profile_name": profile.name,
        "profile_digest": hashlib.sha256(json.dumps(launch, sort_keys=True).encode()).hexdigest(),
        "agent_name": profile.agent.name,
        "requested_model": profile.model,
        "mode": task.step_mode or profile.mode,
        "planning": task.planning,
        "context_from": task.context_start,
        "auto_approve": profile.auto_approve,
    }


def _reason(task: Task) -> str:
    if task.step_profile is None:
        return ""
    return f"The task was moved into the step “{task.workflow_step.name}”, which names this profile."
