"""Clears up after a runner that ended without doing so. Nothing is ever sent again."""

from django.db import transaction

from kandev.acp.processes import end_processes
from kandev.core.live import between_processes
from kandev.sessions.messages import blocking_requests, change_messages, running_calls
from kandev.sessions.models import IN_TURN, Session, SessionState, Status
from kandev.sessions.states import end_session
from kandev.tasks.models import Task
from kandev.utilities.calls import recover_calls

INTERRUPTED = (
    "Kandev stopped while the agent was working. What it had said and done is kept. Resume when you are ready."
)


def recover(*, leaving: bool = False) -> None:
    """Take back the tasks of every runner that is gone, and, if this one is `leaving`, its own."""
    recover_calls(leaving=leaving)
    # Read in this order: a runner is alive before it takes a task.
    held_by = set(Task.objects.filter(runner__isnull=False).values_list("runner", flat=True))
    gone = held_by - between_processes.living() | ({between_processes.NUMBER} & held_by if leaving else set())
    if not gone:
        return
    sessions = Session.objects.filter(task__runner__in=gone).select_related("task")
    # On another machine nothing is found. Agents there leave when their input closes.
    for session in sessions.exclude(process_marker=""):
        end_processes(session.process_marker, session.process_group)
    with transaction.atomic():
        for session in sessions.filter(state__in=IN_TURN):
            # A question that was left at the end of a turn needs no process, and can still be answered.
            if session.in_turn or session.state != SessionState.NEEDS_INPUT or blocking_requests(session).exists():
                end_session(session, SessionState.INTERRUPTED, error=INTERRUPTED, code="interrupted")
        for session in sessions.exclude(process_marker=""):
            change_messages(session, running_calls(session), status=Status.CANCELLED)
        sessions.update(process_marker="", process_group=None, token_digest="")
        Task.objects.filter(runner__in=gone).update(runner=None)
