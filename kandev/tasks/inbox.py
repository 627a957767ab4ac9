"""What waits for a user, across their workspaces."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from kandev.accounts.models import User
from kandev.sessions.messages import REQUESTS
from kandev.sessions.models import Message, Status
from kandev.tasks.models import Activity, ActivityKind, Approval, Task, TaskState

WAITING = (TaskState.NEEDS_INPUT, TaskState.AWAITING_APPROVAL, TaskState.FAILED)
# An agent goes on working after it asks through its tool, and a pause leaves its question open.
MAY_HAVE_ASKED = (TaskState.RUNNING, TaskState.QUEUED, TaskState.BLOCKED)


def waiting_tasks(user: User) -> QuerySet[Task]:
    """Return the tasks that the user follows and that need a person, longest waiting first."""
    asked = Message.objects.filter(task=OuterRef("pk"), status=Status.OPEN)
    waits = (
        Q(state__in=WAITING)
        | Q(Exists(asked), state__in=MAY_HAVE_ASKED)
        | Q(pk__in=Approval.objects.plans().values("task"))
    )
    acted = Activity.objects.filter(task=OuterRef("pk"), kind=ActivityKind.ACTED, user=user)
    waiting = Task.objects.visible_to(user).filter(waits, Q(owner=user) | Exists(acted), archived_at=None)
    return waiting.order_by("state_since", "created_at")


def requests_of(tasks: list[Task]) -> QuerySet[Message]:
    sessions = [task.latest_session_id for task in tasks]
    return Message.objects.filter(session_id__in=sessions, status=Status.OPEN, type__in=REQUESTS)


def place_in_queue(task: Task) -> int | None:
    """Return the task's position in its owner's queue: 1 if it starts next."""
    session = task.latest_session
    if task.state != TaskState.QUEUED or session is None:
        return None
    return Task.objects.filter(
        state=TaskState.QUEUED, owner=task.owner_id, latest_session__queued_at__lte=session.queued_at
    ).count()
