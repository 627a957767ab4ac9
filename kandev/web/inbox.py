"""The inbox: everything that waits for the user, answerable in place."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from django.db.models import Count, Exists, Subquery
from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from kandev.accounts.models import User
from kandev.board.models import Task, TaskState
from kandev.preferences.models import UserSettings
from kandev.tasks.inbox import requests_of, waiting_tasks
from kandev.web.approval import held
from kandev.web.http import Request, page

SHOWN = 20
GROUPS = {
    TaskState.NEEDS_INPUT: "Agents that are asking you",
    TaskState.AWAITING_APPROVAL: "Tasks that wait for your approval",
    TaskState.FAILED: "Tasks that failed or were interrupted",
}


def inbox(request: Request) -> HttpResponse:
    found = _oldest_by_state(request.user)
    requests = list(requests_of(found[TaskState.NEEDS_INPUT][:SHOWN]))
    groups = [
        {
            "state": state,
            "heading": GROUPS[state],
            "items": [
                (task, held(task), [one for one in requests if one.task_id == task.pk]) for task in tasks[:SHOWN]
            ],
            "more": len(tasks) > SHOWN,
        }
        for state, tasks in found.items()
        if tasks
    ]
    return page(request, "inbox.html", {"groups": groups}, "inbox")


def _oldest_by_state(user: User) -> dict[TaskState, list[Task]]:
    """One more than is shown. The ids come first, since the wide query is slow to build even when it finds nothing."""
    waiting = list(waiting_tasks(user).values_list("pk", "state"))
    ids = {state: [pk for pk, own in waiting if own == state][: SHOWN + 1] for state in GROUPS}
    related = Task.objects.select_related(
        "workspace",
        "latest_session",
        "agent_profile",
        "step_profile",
        "workflow_step__workflow",
        "creator__latest_session",
        "asked_by__latest_session",
    )
    tasks = related.defer("latest_session__offers").in_bulk([pk for group in ids.values() for pk in group])
    # A task may be deleted between the two queries.
    return {state: [tasks[pk] for pk in group if pk in tasks] for state, group in ids.items()}


def count(request: Request) -> HttpResponse:
    return render(request, "base.html#waiting")


def attention(request: HttpRequest) -> dict[str, Any]:
    """How many tasks wait, and whether agents are paused. One query, made only by a template that shows them."""

    @cache
    def read() -> Mapping[str, Any]:
        user = getattr(request, "user", None)
        if not isinstance(user, User):
            return {}
        waiting = waiting_tasks(user).order_by().values("owner").annotate(count=Count("*")).values("count")
        paused = UserSettings.objects.filter(user=user, agents_paused=True)
        return User.objects.values(waiting=Coalesce(Subquery(waiting), 0), paused=Exists(paused)).get(pk=user.pk)

    return {"attention": read}
