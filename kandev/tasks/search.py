"""Filters a list of tasks, for the board, its pickers and the API."""

import re

from django.db.models import Q, QuerySet

from kandev.core.records import text_problem
from kandev.errors import Invalid
from kandev.tasks.display_state import LABELS, in_display_state
from kandev.tasks.models import Task

MAX_QUERY = 200


def matching(
    tasks: QuerySet[Task],
    *,
    q: str = "",
    state: str = "",
    agent_profile_id: str = "",
    repository_id: str = "",
    agent_made: bool | None = None,
) -> QuerySet[Task]:
    """Filter the tasks. Each word of `q` must be in the title or the prompt. The profile is that of the next turn."""
    if problem := text_problem(q + agent_profile_id + repository_id):
        raise Invalid(problem)
    if len(q) > MAX_QUERY:
        raise Invalid(f"A search has at most {MAX_QUERY} characters. Shorten it.", field="q")
    if state and state not in LABELS:
        raise Invalid(
            "There is no such state. Choose one from the filter’s list.",
            api_message=f"There is no state {state!r}. Choose from {', '.join(LABELS)}.",
            field="state",
        )
    conditions = [_has_word(word) for word in q.split()]
    if state:
        conditions.append(in_display_state(state))
    if agent_profile_id:
        conditions.append(Q(step_profile=agent_profile_id) | Q(step_profile=None, agent_profile=agent_profile_id))
    if repository_id:
        conditions.append(Q(checkouts__repository=repository_id))
    if agent_made is not None:
        conditions.append(Q(agent_made=agent_made))
    return tasks.filter(*conditions)


def _has_word(word: str) -> Q:
    if word.isascii():
        return Q(title__icontains=word) | Q(description__icontains=word)
    # SQLite's LIKE ignores case only in ASCII.
    return Q(title__iregex=re.escape(word)) | Q(description__iregex=re.escape(word))
