"""The inbox: everything that waits for the user, answerable in place."""

from functools import cache
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from kandev.accounts.models import User
from kandev.board.models import TaskState
from kandev.tasks.inbox import requests_of, waiting_tasks
from kandev.web.http import Request, page

SHOWN = 20
GROUPS = {
    TaskState.NEEDS_INPUT: "Agents that are asking you",
    TaskState.AWAITING_APPROVAL: "Tasks that wait for your approval",
    TaskState.FAILED: "Tasks that failed or were interrupted",
}


def inbox(request: Request) -> HttpResponse:
    waiting = waiting_tasks(request.user).select_related(
        "workspace", "latest_session", "agent_profile", "step_profile", "creator"
    )
    found = {state: list(waiting.filter(state=state).defer("latest_session__offers")[: SHOWN + 1]) for state in GROUPS}
    requests = list(requests_of(found[TaskState.NEEDS_INPUT][:SHOWN]))
    groups = [
        {
            "state": state,
            "heading": GROUPS[state],
            "items": [(task, [one for one in requests if one.task_id == task.pk]) for task in tasks[:SHOWN]],
            "more": len(tasks) > SHOWN,
        }
        for state, tasks in found.items()
        if tasks
    ]
    return page(request, "inbox.html", {"groups": groups}, "inbox")


def count(request: Request) -> HttpResponse:
    return render(request, "base.html#waiting")


def waiting_count(request: HttpRequest) -> dict[str, Any]:
    """For the navigation and the tab's title. Counted only by a template that shows it."""

    @cache
    def counted() -> int:
        user = getattr(request, "user", None)
        return waiting_tasks(user).count() if isinstance(user, User) else 0

    return {"waiting_count": counted}
