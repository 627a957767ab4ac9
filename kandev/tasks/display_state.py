"""A task's state as people see it. One that rests because its turn was cut short says so."""

from django.db.models import Q

from kandev.sessions.models import Ending
from kandev.tasks.lifecycle import AT_REST
from kandev.tasks.models import TaskState

CUT_SHORT = (Ending.STOPPED, Ending.INTERRUPTED)
LABELS = {state.value: str(state.label) for state in (*TaskState, *CUT_SHORT)}


def display_state(state: str, ending: str | None) -> str:
    """`ending` is that of the task's latest session."""
    return ending if ending and ending in CUT_SHORT and state in AT_REST else state


def in_display_state(name: str) -> Q:
    """A task's own state also finds those that were cut short in it, as the API's `state` reads."""
    return Q(state__in=AT_REST, latest_session__ending=name) if name in CUT_SHORT else Q(state=name)
