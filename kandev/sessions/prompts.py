"""A task's prompts: finding them, and writing them. The caller then settles the task."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from django.db.models import QuerySet

from kandev.core.live.events import publish_all
from kandev.sessions.messages import changed_event, next_revision
from kandev.sessions.models import Message, MessageType, Prompt, PromptKind, Status

if TYPE_CHECKING:
    from kandev.tasks.models import Task

# The prompts that open a task's work in a step.
OPENINGS = (PromptKind.TASK, PromptKind.STEP)


def with_status(task: "Task", *statuses: Status) -> QuerySet[Prompt]:
    return QuerySet(Prompt).filter(task=task, status__in=statuses)


def queued(task: "Task") -> QuerySet[Prompt]:
    return with_status(task, Status.QUEUED)


def unsent(task: "Task") -> QuerySet[Prompt]:
    return with_status(task, Status.UNSENT)


def waiting(task: "Task") -> QuerySet[Prompt]:
    return with_status(task, Status.QUEUED, Status.UNSENT)


def add(task: "Task", kind: PromptKind, text: str, *, status: Status = Status.QUEUED, **fields: Any) -> Prompt:
    now = next_revision()
    prompt: Prompt = Prompt.objects.create(
        task=task,
        session_id=task.latest_session_id,
        type=MessageType.USER,
        kind=kind,
        text=text,
        status=status,
        sequence=now,
        revision=now,
        **fields,
    )
    publish_all(changed_event(task, prompt.session_id))
    return prompt


def change(task: "Task", prompts: Iterable[Prompt], **fields: Any) -> int:
    """Set these `Message` fields on each prompt, and return the number of prompts."""
    ids = [prompt.pk for prompt in prompts]
    if ids:
        Message.objects.filter(pk__in=ids).update(revision=next_revision(), **fields)
        publish_all(changed_event(task, task.latest_session_id))
    return len(ids)


def queue_last(task: "Task", prompts: Iterable[Prompt]) -> None:
    """Move these prompts to the end of the queue, keeping their order."""
    for prompt in prompts:
        change(task, [prompt], status=Status.QUEUED, sequence=next_revision())
