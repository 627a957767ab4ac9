"""Queues messages, in the transaction of the change that they tell of. Nothing here touches the network."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, QuerySet
from django.utils import timezone

from kandev.core.live.events import publish
from kandev.errors import Conflict, Refusal
from kandev.notifications import wording
from kandev.notifications.models import OVERFLOW, TEST, Event, Notification, Target
from kandev.tasks.models import Task, TaskState

QUEUED = "notification.queued"
# In any minute, to one target.
MAX_PER_TASK_AND_EVENT = 3
MAX_PER_TARGET = 20


def notify(task: Task, event: Event, text: str) -> None:
    for target in _wanting(task, event):
        _queue_about(task, target, event, text)


def notify_if_at_rest(task: Task) -> None:
    """After a turn. The queue or the workflow may have gone on with the task, through another copy of it."""
    at_rest = Task.objects.filter(pk=task.pk, state=TaskState.IDLE)
    for target in _wanting(task, Event.FINISHES).filter(Exists(at_rest)):
        _queue_about(task, target, Event.FINISHES, wording.FINISHED)


@contextmanager
def notifying_of_limit(creator: Task | None) -> Iterator[None]:
    """Goes around the transaction of a create, since a refusal rolls that back."""
    try:
        yield
    except Refusal as refusal:
        if creator and refusal.code == "limit_reached":
            with transaction.atomic():
                notify(creator, Event.MEETS_LIMIT, wording.CREATE_REFUSED)
        raise


@transaction.atomic
def queue_test(target: Target) -> None:
    if target.testing:
        return
    if _last_minute(target).count() >= MAX_PER_TARGET:
        raise Conflict(f"“{target}” has had {MAX_PER_TARGET} messages in a minute. Wait a minute.", code="too_many")
    _queue(target, TEST, "Test from Kandev", "Notifications reach you here.", "/settings/notifications/")


def _wanting(task: Task, event: Event) -> QuerySet[Target]:
    return Target.objects.filter(user=task.owner_id, user__is_active=True, **{event.value: True})


def _last_minute(target: Target) -> QuerySet[Notification]:
    return target.notifications.filter(created_at__gt=timezone.now() - timedelta(minutes=1))


def _queue_about(task: Task, target: Target, event: Event, text: str) -> None:
    recent = list(_last_minute(target).values_list("kind", "task_id"))
    if len(recent) < MAX_PER_TARGET and recent.count((event, task.pk)) < MAX_PER_TASK_AND_EVENT:
        title = f"{wording.HEADINGS[event]}: {wording.inert(task.title)}"
        _queue(target, event, title, text, task.get_absolute_url(), task.pk)
    elif (OVERFLOW, "") not in recent:
        _queue(target, OVERFLOW, "A lot is happening in Kandev", "Some notifications are left out.", "/inbox/")


def _queue(target: Target, kind: str, title: str, text: str, path: str, task_id: str = "") -> None:
    target.notifications.create(kind=kind, title=title, text=text, path=path, task_id=task_id)
    publish(QUEUED, {"target_id": target.pk}, user_id=target.user_id)
