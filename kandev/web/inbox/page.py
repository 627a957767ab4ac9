"""The inbox: everything that waits for the user, answerable in place."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from django.db.models import Count, Exists, Func, IntegerField, OuterRef, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from kandev.accounts.models import User
from kandev.preferences.models import UserSettings
from kandev.projects.models import Repository
from kandev.tasks.approvals import proposals_of
from kandev.tasks.inbox import requests_of, waiting_tasks
from kandev.tasks.models import Approval, Task, TaskState
from kandev.web.http import Request, page

SHOWN = 20
# All that can be approved is in one group, oldest first, so that a new request never pushes in above another.
HEADINGS = {"asking": "Waiting for your answer", "failed": "Tasks that failed or were interrupted"}


def inbox(request: Request) -> HttpResponse:
    # The ids come first, since the wide query is slow to build even when it finds nothing.
    ids: dict[str, list[str]] = {name: [] for name in HEADINGS}
    for pk, state in waiting_tasks(request.user).values_list("pk", "state"):
        ids["failed" if state == TaskState.FAILED else "asking"].append(pk)
    found = _load({name: group[:SHOWN] for name, group in ids.items()})
    requests = list(requests_of(found["asking"]))
    awaiting = [task.pk for task in found["asking"] if task.state == TaskState.AWAITING_APPROVAL]
    proposals = proposals_of(awaiting) if awaiting else {}
    groups = [
        {
            "name": name,
            "heading": HEADINGS[name],
            "items": [
                (task, proposals.get(task.pk), [one for one in requests if one.task_id == task.pk]) for task in tasks
            ],
            "count": len(ids[name]),
            "more": len(ids[name]) - len(tasks),
        }
        for name, tasks in found.items()
        if tasks
    ]
    return page(request, "inbox.html", {"groups": groups}, "inbox")


def _load(ids: dict[str, list[str]]) -> dict[str, list[Task]]:
    if not any(ids.values()):
        return {name: [] for name in ids}
    others = (
        Repository.objects.filter(workspace=OuterRef("workspace"))
        .values("workspace")
        .annotate(count=Count("*"))
        .filter(count__gt=1)
    )
    plans = Approval.objects.plans().filter(task=OuterRef("pk"))
    tasks = (
        Task.objects.with_checkouts()
        .annotate(other_repositories=Exists(others), has_plan=Exists(plans))
        .select_related("workspace", "latest_session", "creator__latest_session", "executor_profile")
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
        # As a plain function, since `Count` would group the rows, and the tasks may have several owners.
        waiting = waiting_tasks(user).order_by().values(count=Func("pk", function="COUNT", output_field=IntegerField()))
        paused = UserSettings.objects.filter(user=user, agents_paused=True)
        return User.objects.values(waiting=Subquery(waiting), paused=Exists(paused)).get(pk=user.pk)

    return {"attention": read}
