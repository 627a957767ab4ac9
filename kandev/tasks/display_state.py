"""A task's state as people see it, which also shows that an idle task was stopped or interrupted."""

from django.db.models import Q

from kandev.sessions.models import Ending
from kandev.tasks.lifecycle import AT_REST
from kandev.tasks.models import TaskState

CUT_SHORT = (Ending.STOPPED, Ending.INTERRUPTED)
LABELS = {state.value: str(state.label) for state in (*TaskState, *CUT_SHORT)}


def display_state(state: str, ending: str | None) -> str:
    """Return the state to show. `ending` is that of the task's latest session."""
    return ending if ending and ending in CUT_SHORT and state in AT_REST else state


def in_display_state(name: str) -> Q:
    """Filter by display state. A stored state also matches stopped and interrupted tasks, like the API's `state`."""
    return Q(state__in=AT_REST, latest_session__ending=name) if name in CUT_SHORT else Q(state=name)
