"""A task's state as people see it. One that rests because its turn was cut short says so."""

from django.db.models import Q

from kandev.sessions.models import SessionState
from kandev.tasks.models import TaskState

AT_REST = (TaskState.IDLE, TaskState.FAILED)
CUT_SHORT = (SessionState.STOPPED, SessionState.INTERRUPTED)
LABELS = {state.value: str(state.label) for state in (*TaskState, *CUT_SHORT)}


def display_state(state: str, session_state: str | None) -> str:
    return session_state if session_state and session_state in CUT_SHORT and state in AT_REST else state


def in_display_state(name: str) -> Q:
    """A task's own state also finds those that were cut short in it, as the API's `state` reads."""
    return Q(state__in=AT_REST, latest_session__state=name) if name in CUT_SHORT else Q(state=name)
