"""Choosing which tasks another waits for."""

from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.views.decorators.http import require_POST

from kandev.accounts.models import User
from kandev.tasks import blockers
from kandev.tasks.models import Task
from kandev.tasks.search import matching
from kandev.web.http import Request, done, page
from kandev.web.task.links import visible_task

OFFERED = 8
SHOWN = 50


def blocker_context(task: Task, user: User) -> dict[str, QuerySet[Task]]:
    """Return the task's blockers and the tasks that it blocks. Most have neither, which one small query finds out."""
    if not Task.blockers.through.objects.filter(Q(from_task=task) | Q(to_task=task)).exists():
        return {}
    return {
        "waits_for": task.blockers.visible_to(user).select_related("workflow_step"),
        "blocks": task.blocked.visible_to(user).on_board().select_related("workflow_step")[:SHOWN],
        "blockers": task.blockers.visible_to(user).on_board().unfinished()[:SHOWN],
    }


def add(request: Request, task_id: str) -> HttpResponse:
    task = visible_task(request, task_id)
    if request.method == "POST":
        blockers.add_blocker(task, visible_task(request, request.POST.get("blocker", "")))
        return done(request, f"{task.get_absolute_url()}?tab=details")
    others = Task.objects.on_board().unfinished().filter(workspace=task.workspace_id).exclude(pk=task.pk)
    found = matching(others.exclude(blocked=task), q=request.GET.get("q", ""))
    offered = list(found.select_related("workflow_step").order_by("-created_at")[: OFFERED + 1])
    context = {"task": task, "offered": offered[:OFFERED], "more": len(offered) > OFFERED}
    return page(request, "task/add_blocker.html", context, "offered" if "q" in request.GET else "dialog")


@require_POST
def remove(request: Request, task_id: str) -> HttpResponse:
    task = visible_task(request, task_id)
    blockers.remove_blocker(task, visible_task(request, request.POST.get("blocker", "")))
    return done(request, f"{task.get_absolute_url()}?tab=details")
