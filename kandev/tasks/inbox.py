"""What waits for a user, across their workspaces."""

from django.db.models import Q, QuerySet

from kandev.accounts.models import User
from kandev.sessions.messages import REQUESTS
from kandev.sessions.models import Message, Session, SessionState, Status
from kandev.tasks.models import Task, TaskState

WAITING = (TaskState.NEEDS_INPUT, TaskState.AWAITING_APPROVAL, TaskState.FAILED)


def waiting_tasks(user: User) -> QuerySet[Task]:
    """The user's own tasks that cannot go on without them, in the order in which they came to wait."""
    stuck = Q(state__in=WAITING, owner=user) | Q(plan_ready=True, state=TaskState.IDLE, owner=user)
    waiting = Task.objects.visible_to(user).filter(stuck, archived_at=None)
    return waiting.order_by("state_since", "created_at")


def requests_of(tasks: list[Task]) -> QuerySet[Message]:
    sessions = [task.latest_session_id for task in tasks]
    return Message.objects.filter(session_id__in=sessions, status=Status.OPEN, type__in=REQUESTS)


def place_in_queue(task: Task) -> int | None:
    """1 for the task that starts next."""
    session = task.latest_session
    if task.state != TaskState.QUEUED or session is None:
        return None
    return Session.objects.filter(
        state=SessionState.QUEUED, task__owner=task.owner_id, queued_at__lte=session.queued_at
    ).count()
