"""Clears up after a server that ended without doing so."""

from django.db import transaction

from kandev.acp.processes import end_processes
from kandev.conversations.messages import blocking_requests
from kandev.conversations.models import IN_TURN, Session, SessionState
from kandev.conversations.states import end_session
from kandev.utilities.calls import recover_calls

INTERRUPTED = (
    "Kandev stopped while the agent was working. What it had said and done is kept. Resume when you are ready."
)


def recover() -> None:
    """Call this before the runner starts. Nothing is sent again."""
    for session in Session.objects.exclude(process_marker=""):
        end_processes(session.process_marker, session.process_group)
    recover_calls()
    with transaction.atomic():
        Session.objects.exclude(process_marker="").update(process_marker="", process_group=None, token_digest="")
        for session in Session.objects.filter(state__in=IN_TURN).select_related("task"):
            # A question that was left at the end of a turn needs no process, and can still be answered.
            if session.in_turn or session.state != SessionState.NEEDS_INPUT or blocking_requests(session).exists():
                end_session(session, SessionState.INTERRUPTED, error=INTERRUPTED, code="interrupted")
