"""Duplicating, archiving and deleting, from a task's page or from its card."""

from urllib.parse import urlsplit

from django.contrib import messages
from django.http import HttpResponse
from django.views.decorators.http import require_POST
from django_htmx.http import trigger_client_event

from kandev.checkouts.losses import losses
from kandev.preferences.services import settings_of
from kandev.tasks import archiving, create
from kandev.web.http import Request, done, go, page
from kandev.web.task.links import board_url, visible_task


@require_POST
def duplicate(request: Request, task_id: str) -> HttpResponse:
    copy = create.duplicate_task(request.user, visible_task(request, task_id))
    if not _from_board(request):
        return go(request, copy.get_absolute_url())
    return trigger_client_event(done(request, "/"), "toast", {"value": f"Added “{copy}” to {copy.workflow_step}."})


@require_POST
def archive(request: Request, task_id: str) -> HttpResponse:
    task = visible_task(request, task_id)
    if settings_of(request.user).confirm_task_archive and "confirmed" not in request.POST:
        return page(request, "task/archive.html", {"task": task}, "dialog")
    response = done(request, archiving.archive_task(task).get_absolute_url())
    return trigger_client_event(response, "archived", {"id": task.pk, "title": task.title})


def delete(request: Request, task_id: str) -> HttpResponse:
    task = visible_task(request, task_id)
    if request.method != "POST":
        return page(request, "task/delete.html", {"task": task, "losses": losses(task)}, "dialog")
    board, said = board_url(task), f"Deleted “{task}”."
    # Only a confirmation that warned of a loss sends `force`.
    archiving.delete_task(task, force="force" in request.POST)
    if _from_board(request):
        return trigger_client_event(done(request, board), "toast", {"value": said})
    messages.success(request, said)
    return go(request, board)


def _from_board(request: Request) -> bool:
    return urlsplit(request.htmx.current_url_abs_path or "").path == "/"
