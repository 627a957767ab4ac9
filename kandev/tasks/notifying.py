"""Notifies the people who follow a task."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.db.models import Q, QuerySet

from kandev.accounts.models import User
from kandev.errors import Refusal
from kandev.notifications import outbox, wording
from kandev.notifications.models import Event
from kandev.projects.members import viewers
from kandev.tasks.models import ActivityKind, Task, TaskState


def followers(task: Task) -> QuerySet[User]:
    """Return the task's owner and whoever has started it or written to it, if they can still see it."""
    acted = task.activity.filter(kind=ActivityKind.ACTED).values("user")
    return viewers(task.workspace_id).filter(Q(pk=task.owner_id) | Q(pk__in=acted))


def asked(task: Task) -> None:
    _notify(task, Event.NEEDS_YOU, wording.ASKS)


def plan_ready(task: Task) -> None:
    _notify(task, Event.NEEDS_YOU, wording.PLAN_READY)


def approval_required(task: Task) -> None:
    _notify(task, Event.MEETS_LIMIT, wording.held(task.holding_approvals[0].kind))


def failed(task: Task, *, interrupted: bool) -> None:
    _notify(task, Event.FAILS, wording.INTERRUPTED if interrupted else wording.FAILED)


def finished_if_at_rest(task: Task) -> None:
    """Notify that the task has finished, if it is idle after its turn and any workflow moves."""
    if task.state == TaskState.IDLE and not task.plan_ready:
        _notify(task, Event.FINISHES, wording.FINISHED)


@contextmanager
def on_limit_reached(creator: Task | None) -> Iterator[None]:
    """Notify when a limit refuses a new task. Use it outside the transaction, which the refusal rolls back."""
    try:
        yield
    except Refusal as refusal:
        if creator and refusal.code == "limit_reached":
            with transaction.atomic():
                _notify(creator, Event.MEETS_LIMIT, wording.CREATE_REFUSED)
        raise


def _notify(task: Task, event: Event, text: str) -> None:
    outbox.notify(followers(task), event, outbox.Subject(task.pk, task.title, task.get_absolute_url()), text)
