"""Queues messages in the transaction of the change that they report. Nothing here uses the network."""

from datetime import timedelta
from typing import NamedTuple

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from kandev.accounts.models import User
from kandev.core.live.events import publish
from kandev.core.urls import page_url
from kandev.errors import Conflict
from kandev.notifications import wording
from kandev.notifications.models import OVERFLOW, TEST, Event, Notification, Target

QUEUED = "notification.queued"
# In any minute, to one target.
MAX_PER_TASK_AND_EVENT = 3
MAX_PER_TARGET = 20


class Subject(NamedTuple):
    """The task that a message is about."""

    id: str
    title: str
    path: str


def notify(users: QuerySet[User], event: Event, task: Subject, text: str) -> None:
    for target in Target.objects.filter(user__in=users, **{event.value: True}):
        _queue_about(task, target, event, text)


@transaction.atomic
def queue_test(target: Target) -> None:
    if target.testing:
        return
    if _last_minute(target).count() >= MAX_PER_TARGET:
        raise Conflict(f"“{target}” has had {MAX_PER_TARGET} messages in a minute. Wait a minute.", code="too_many")
    _queue(target, TEST, "Test from Kandev", "Notifications reach you here.", page_url("notifications"))


def _last_minute(target: Target) -> QuerySet[Notification]:
    return target.notifications.filter(created_at__gt=timezone.now() - timedelta(minutes=1))


def _queue_about(task: Subject, target: Target, event: Event, text: str) -> None:
    recent = list(_last_minute(target).values_list("kind", "task_id"))
    if len(recent) < MAX_PER_TARGET and recent.count((event, task.id)) < MAX_PER_TASK_AND_EVENT:
        title = f"{wording.HEADINGS[event]}: {wording.without_markup(task.title)}"
        _queue(target, event, title, text, task.path, task.id)
    elif (OVERFLOW, "") not in recent:
        _queue(target, OVERFLOW, "A lot is happening in Kandev", "Some notifications are left out.", page_url("inbox"))


def _queue(target: Target, kind: str, title: str, text: str, path: str, task_id: str = "") -> None:
    target.notifications.create(kind=kind, title=title, text=text, path=path, task_id=task_id)
    publish(QUEUED, {"target_id": target.pk}, user_id=target.user_id)
