"""Tells the people who follow a task what became of it."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.db.models import Q, QuerySet

from kandev.accounts.models import User
from kandev.errors import Refusal
from kandev.notifications import outbox, wording
from kandev.notifications.models import Event
from kandev.projects.models import Workspace
from kandev.tasks.models import ActivityKind, Task, TaskState


def followers(task: Task) -> QuerySet[User]:
    """Its owner and whoever has started it or written to it, for as long as they can see it."""
    acted = task.activity.filter(kind=ActivityKind.ACTED).values("user")
    members = Workspace.members.through.objects.filter(workspace=task.workspace_id).values("user")
    return User.objects.filter(
        Q(pk=task.owner_id) | Q(pk__in=acted), Q(is_staff=True) | Q(pk__in=members), is_active=True
    )


def asked(task: Task) -> None:
    _notify(task, Event.NEEDS_YOU, wording.ASKS)


def plan_ready(task: Task) -> None:
    _notify(task, Event.NEEDS_YOU, wording.PLAN_READY)


def approval_required(task: Task) -> None:
    _notify(task, Event.MEETS_LIMIT, wording.held(task.holding_approvals[0].kind))


def failed(task: Task, *, interrupted: bool) -> None:
    _notify(task, Event.FAILS, wording.INTERRUPTED if interrupted else wording.FAILED)


def finished_if_at_rest(task: Task) -> None:
    """After a turn, and all that the workflow then did with the task."""
    if task.state == TaskState.IDLE and not task.plan_ready:
        _notify(task, Event.FINISHES, wording.FINISHED)


@contextmanager
def on_limit_reached(creator: Task | None) -> Iterator[None]:
    """Goes around the transaction of a create, since a refusal rolls that back."""
    try:
        yield
    except Refusal as refusal:
        if creator and refusal.code == "limit_reached":
            with transaction.atomic():
                _notify(creator, Event.MEETS_LIMIT, wording.CREATE_REFUSED)
        raise


def _notify(task: Task, event: Event, text: str) -> None:
    outbox.notify(followers(task), event, outbox.Subject(task.pk, task.title, task.get_absolute_url()), text)
