"""Every change of a session's state, and with it its task's."""

import logging
from typing import Any

from django.db import transaction
from django.utils import timezone

from kandev.notifications import outbox, wording
from kandev.notifications.models import Event
from kandev.sessions import messages
from kandev.sessions.models import MessageType, Session, SessionState, Status
from kandev.tasks.models import Task, TaskState

logger = logging.getLogger(__name__)

TASK_STATES: dict[str, TaskState] = {
    SessionState.QUEUED: TaskState.QUEUED,
    SessionState.STARTING: TaskState.RUNNING,
    SessionState.RUNNING: TaskState.RUNNING,
    SessionState.NEEDS_INPUT: TaskState.NEEDS_INPUT,
    SessionState.FAILED: TaskState.FAILED,
    SessionState.INTERRUPTED: TaskState.FAILED,
}
NOTIFIED: dict[str, tuple[Event, str]] = {
    SessionState.NEEDS_INPUT: (Event.NEEDS_YOU, wording.ASKS),
    SessionState.FAILED: (Event.FAILS, wording.FAILED),
    SessionState.INTERRUPTED: (Event.FAILS, wording.INTERRUPTED),
}


def store(record: Session | Task, **fields: Any) -> None:
    """Save fields that Kandev computed itself. What people and agents submit goes through `records.update`."""
    if isinstance(record, Task) and fields.get("state", record.state) != record.state:
        fields["state_since"] = timezone.now()
    for name, value in fields.items():
        setattr(record, name, value)
    record.save(update_fields=list(fields))


@transaction.atomic
def set_state(session: Session, state: SessionState, **fields: Any) -> None:
    if state == SessionState.QUEUED and session.state != state:
        fields = {"queued_at": timezone.now()} | fields
    if state in NOTIFIED and session.state != state:
        outbox.notify(session.task, *NOTIFIED[state])
    store(session, state=state.value, **fields)
    facts = (
        session.pk,
        session.task_id,
        state.value,
        session.agent_profile_id,
        session.effective_model,
        session.error_code,
    )
    logger.info("Session %s of task %s is %s (profile %s, model %r, error %r)", *facts)
    store(session.task, state=TASK_STATES.get(state, TaskState.IDLE).value)


@transaction.atomic
def end_session(session: Session, state: SessionState, *, error: str = "", code: str = "") -> None:
    """Take the session from its agent: the token dies now, and the runner ends the process when it next looks."""
    sent = session.messages.filter(type=MessageType.USER, status=Status.SENT)
    if session.in_turn and state != SessionState.FAILED and (prompt := sent.last()):
        messages.finish_prompt(prompt, state.value)
    messages.change_messages(session, messages.queued_prompts(session), status=Status.UNSENT)
    messages.change_messages(
        session, messages.open_requests(session) | messages.running_calls(session), status=Status.CANCELLED
    )
    if error:
        messages.add_message(session, MessageType.ERROR, error, data={"code": code})
    set_state(session, state, epoch=session.epoch + 1, in_turn=False, token_digest="", error=error, error_code=code)


def settle(session: Session) -> None:
    """Put a living session in the state that its turn, its requests and its queue give it."""
    # The agent goes on working after it asks through its tool, so that question holds it up only between turns.
    requests = messages.blocking_requests(session) if session.in_turn else messages.open_requests(session)
    if session.in_turn:
        state = SessionState.NEEDS_INPUT if requests.exists() else SessionState.RUNNING
    elif messages.queued_prompts(session).exists() and not messages.blocking_requests(session).exists():
        state = SessionState.QUEUED
    else:
        state = SessionState.NEEDS_INPUT if requests.exists() else SessionState.IDLE
    if state != session.state:
        set_state(session, state)


def settle_after_request(session: Session) -> None:
    # A background subagent can ask between turns. The turn that is about to begin keeps its place.
    if session.state not in (SessionState.QUEUED, SessionState.STARTING):
        settle(session)
