"""The inbox: everything that waits for the user, answerable in place."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from django.db.models import Count, Exists, OuterRef, Subquery
from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from kandev.accounts.models import User
from kandev.preferences.models import UserSettings
from kandev.projects.models import Repository
from kandev.tasks.inbox import MAY_HAVE_ASKED, requests_of, waiting_tasks
from kandev.tasks.models import Task, TaskState
from kandev.web.http import Request, page
from kandev.web.task.approval import held

SHOWN = 20
# All that can be approved is in one group, oldest first, so that a new request never pushes in above another.
GROUPS = {
    "asking": (TaskState.NEEDS_INPUT, TaskState.AWAITING_APPROVAL, TaskState.IDLE, *MAY_HAVE_ASKED),
    "failed": (TaskState.FAILED,),
}
HEADINGS = {"asking": "Waiting for your answer", "failed": "Tasks that failed or were interrupted"}


def inbox(request: Request) -> HttpResponse:
    found = _oldest_by_group(request.user)
    requests = list(requests_of(found["asking"][:SHOWN]))
    groups = [
        {
            "name": name,
            "heading": HEADINGS[name],
            "items": [
                (task, held(task), [one for one in requests if one.task_id == task.pk]) for task in tasks[:SHOWN]
            ],
            "more": len(tasks) > SHOWN,
        }
        for name, tasks in found.items()
        if tasks
    ]
    return page(request, "inbox.html", {"groups": groups}, "inbox")


def _oldest_by_group(user: User) -> dict[str, list[Task]]:
    """One more than is shown. The ids come first, since the wide query is slow to build even when it finds nothing."""
    waiting = list(waiting_tasks(user).values_list("pk", "state"))
    ids = {name: [pk for pk, state in waiting if state in states][: SHOWN + 1] for name, states in GROUPS.items()}
    others = (
        Repository.objects.filter(workspace=OuterRef("workspace"))
        .values("workspace")
        .annotate(count=Count("*"))
        .filter(count__gt=1)
    )
    related = Task.objects.annotate(other_repositories=Exists(others)).select_related(
        "workspace",
        "latest_session",
        "agent_profile",
        "step_profile",
        "workflow_step__workflow",
        "creator__latest_session",
    )
    tasks = (
        related.with_checkouts()
        .defer("latest_session__capabilities")
        .in_bulk([pk for group in ids.values() for pk in group])
    )
    # A task may be deleted between the two queries.
    return {name: [tasks[pk] for pk in group if pk in tasks] for name, group in ids.items()}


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
