"""Writes to messages. Each write gives them a new revision and announces that the conversation changed."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from django.db import transaction
from django.db.models import F, QuerySet

from kandev.core.live.events import publish_all
from kandev.core.live.hub import Event
from kandev.sessions.models import Clock, Message, MessageType, Session, Status

if TYPE_CHECKING:
    from kandev.tasks.models import Task

REQUESTS = (MessageType.PERMISSION, MessageType.QUESTION)


def next_revision(count: int = 1) -> int:
    """Reserve `count` revisions and return the last.

    The row is locked until commit, so they become visible in order.
    """
    if not Clock.objects.filter(pk=1).update(revision=F("revision") + count):
        Clock.objects.create(pk=1, revision=count)
    return current_revision()


def current_revision() -> int:
    return Clock.objects.filter(pk=1).values_list("revision", flat=True).first() or 0


def changed_event(task: "Task", session_id: str | None) -> Event:
    return Event("message.updated", {"session_id": session_id, "task_id": task.pk}, None, task.workspace_id)


def announce(sessions: Iterable[Session]) -> None:
    publish_all(*(changed_event(session.task, session.pk) for session in sessions))


@transaction.atomic
def add_message(session: Session, type: str, text: str, **fields: Any) -> Message:
    now = next_revision()
    message = Message.objects.create(
        session=session, task_id=session.task_id, type=type, text=text, sequence=now, revision=now, **fields
    )
    announce([session])
    return message


@transaction.atomic
def change_messages(session: Session, messages: QuerySet[Message], **fields: Any) -> int:
    changed = messages.update(revision=next_revision(), **fields)
    if changed:
        announce([session])
    return changed


def turn_changed(session: Session, turn_id: str) -> None:
    """Mark the turn's prompt as changed, since it shows the turn's cost and outcome."""
    change_messages(session, Message.objects.filter(prompt__turn=turn_id))


def open_requests(session: Session) -> QuerySet[Message]:
    return session.messages.filter(type__in=REQUESTS, status=Status.OPEN)


def tool_questions(session: Session) -> QuerySet[Message]:
    """Open questions that came through Kandev's tool. The agent's process does not wait for them."""
    return open_requests(session).filter(data__has_key="from_tool")


def blocking_requests(session: Session) -> QuerySet[Message]:
    return open_requests(session).exclude(data__has_key="from_tool")


def running_calls(session: Session) -> QuerySet[Message]:
    return session.messages.filter(status__in=("pending", "in_progress"))
