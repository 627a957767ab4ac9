"""The notice about a task's base branch and its remote, in Changes and the merge dialog."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.http import HttpResponse
from django.views.decorators.http import require_POST

from kandev.errors import Refusal
from kandev.git.failures import Failure
from kandev.git.fetching import FRESH_SECONDS, WAIT_SECONDS
from kandev.review import base_branch
from kandev.tasks.models import Task
from kandev.web.http import Request, page, refused
from kandev.web.task.links import visible_task

QUICK_ANSWER = 0.5  # seconds


def notice(request: Request, task_id: str) -> HttpResponse:
    """Render what the last fetch found. While a remote is being fetched, the notice asks again."""
    task = visible_task(request, task_id)
    with suppress(Refusal):
        if base := base_branch.base_of(task.checkout):
            fetch = base.fetch(FRESH_SECONDS if "again" in request.GET else None)
            fetch.wait(QUICK_ANSWER if request.htmx else WAIT_SECONDS)
    return _render(request, task)


def notice_facts(task: Task, *, fetch: bool = False) -> dict[str, Any]:
    """Return the notice's context. This waits for no remote."""
    with suppress(Refusal):  # the page says what is wrong with the repository
        if base := base_branch.base_of(task.checkout):
            if fetch:
                base.fetch()
            status = base.status()
            return {
                "status": status,
                "unpublished": base_branch.unpublished_commits(base, status),
                "dropped": base_branch.dropped_commits(base, status),
            }
    return {}


@require_POST
def update(request: Request, task_id: str) -> HttpResponse:
    def act(task: Task, seen: str) -> dict[str, str]:
        base = base_branch.update_base(
            task.checkout, merge="merge" in request.POST, reset="reset" in request.POST, seen=seen
        )
        return {"news": f"{base.branch} now has all of {base.upstream}."}

    return _act(request, task_id, act)


@require_POST
def publish(request: Request, task_id: str) -> HttpResponse:
    def act(task: Task, seen: str) -> dict[str, str]:
        branch = request.POST.get("branch", "")
        address = base_branch.publish_base(task.checkout, branch, seen=seen)
        return {
            "news": f"Pushed to {branch}." if branch.strip() else "The base branch is published.",
            "address": address,
        }

    return _act(request, task_id, act)


def _act(request: Request, task_id: str, act: Callable[[Task, str], dict[str, str]]) -> HttpResponse:
    task = visible_task(request, task_id)
    try:
        outcome = act(task, request.POST.get("seen", ""))
    except Refusal as refusal:
        failure = refusal if isinstance(refusal, Failure) else Failure(refusal.message)
        offers_name = refusal.code in ("protected_branch", "remote_rejected") or refusal.field == "branch"
        rename = request.POST.get("branch") or f"{task.checkout.branch}-merged" if offers_name else ""
        return refused(_render(request, task, base_failure=failure, rename=rename), refusal.code)
    return _render(request, task, **outcome)


def _render(request: Request, task: Task, **outcome: object) -> HttpResponse:
    context = {"task": task, "in_dialog": "dialog" in request.GET, **outcome} | notice_facts(task)
    return page(request, "merging/remote.html", context, "notice")
