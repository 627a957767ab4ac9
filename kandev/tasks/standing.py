"""A task's state as people see it. One that rests because its turn was cut short says so."""

from django.db.models import Q

from kandev.board.models import TaskState
from kandev.conversations.models import SessionState

AT_REST = (TaskState.IDLE, TaskState.FAILED)
CUT_SHORT = (SessionState.STOPPED, SessionState.INTERRUPTED)
LABELS = {state.value: str(state.label) for state in (*TaskState, *CUT_SHORT)}


def standing(state: str, session_state: str | None) -> str:
    return session_state if session_state and session_state in CUT_SHORT and state in AT_REST else state


def with_standing(name: str) -> Q:
    """A task's own state also finds those that were cut short in it, as the API's `state` reads."""
    return Q(state__in=AT_REST, latest_session__state=name) if name in CUT_SHORT else Q(state=name)
