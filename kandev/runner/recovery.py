"""Cleans up after a runner that crashed or was killed. No prompt is ever sent again."""

from django.db import transaction

from kandev.checkouts.folders import backend_of
from kandev.core.live import between_processes
from kandev.runner.models import Lease
from kandev.sessions.messages import blocking_requests, change_messages, running_calls
from kandev.sessions.models import Ending, Session, Status
from kandev.tasks import stopping
from kandev.tasks.lifecycle import ACTIVE
from kandev.tasks.models import Task, TaskState
from kandev.utilities.calls import recover_calls

INTERRUPTED = (
    "Kandev stopped while the agent was working. What it had said and done is kept. Resume when you are ready."
)


def recover(*, leaving: bool = False) -> None:
    """Recover the tasks of every runner that is gone, and this runner's own tasks if it is `leaving`."""
    recover_calls(leaving=leaving)
    # Read in this order: a runner is alive before it takes a task.
    held_by = set(Lease.objects.values_list("runner", flat=True))
    gone = held_by - between_processes.living() | ({between_processes.NUMBER} & held_by if leaving else set())
    if not gone:
        return
    launched = Session.objects.filter(task__lease__runner__in=gone).exclude(process_marker="").select_related("task")
    # Processes on another machine are not found. Agents there exit when their input closes.
    for session in launched.all():
        backend_of(session.task).end_processes(session.process_marker, session.process_group)
    with transaction.atomic():
        for task in Task.objects.filter(lease__runner__in=gone, state__in=ACTIVE):
            if _needs_its_process(task):
                stopping.fail(task, Ending.INTERRUPTED, error=INTERRUPTED, code="interrupted")
        for session in launched.all():
            change_messages(session, running_calls(session) | blocking_requests(session), status=Status.CANCELLED)
        launched.update(process_marker="", process_group=None, token_digest="")
        Lease.objects.filter(runner__in=gone).delete()


def _needs_its_process(task: Task) -> bool:
    """Return whether the task depends on its agent's process.

    A question left after a turn can be answered without it.
    """
    session = task.latest_session
    assert session
    return bool(task.state == TaskState.RUNNING or session.current_turn_id or blocking_requests(session).exists())
