"""Duplicating, archiving and deleting, from a task's page or from its card."""

from contextlib import suppress
from urllib.parse import urlsplit

from django.contrib import messages
from django.http import HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_POST
from django_htmx.http import trigger_client_event

from kandev.errors import Conflict, Refusal
from kandev.preferences.services import settings_of
from kandev.tasks import archiving, blockers, create, freeing
from kandev.tasks.models import Task
from kandev.web.http import Request, done, go, page, refused
from kandev.web.task.links import board_url, visible_task


@require_POST
def duplicate(request: Request, task_id: str) -> HttpResponse:
    copy = create.duplicate_task(request.user, visible_task(request, task_id))
    if not _comes_from(request, "board"):
        return go(request, copy.get_absolute_url())
    return trigger_client_event(
        done(request, board_url(copy)), "toast", {"value": f"Added “{copy}” to {copy.workflow_step}."}
    )


@require_POST
def archive(request: Request, task_id: str) -> HttpResponse:
    task = visible_task(request, task_id)
    version, starts = archiving.archive_version(task), blockers.waiting_only_for(task).exists()
    # Starting other agents is always asked about.
    if (starts or settings_of(request.user).confirm_task_archive) and "confirmed" not in request.POST:
        return _ask_to_archive(request, task)
    try:
        archiving.archive_task(task, seen=request.POST.get("seen", "") if starts else version)
    except Conflict as refusal:
        if refusal.code != "changed":
            raise
        return _ask_to_archive(request, task, changed=True)
    response = done(request, task.get_absolute_url())
    undo_url = reverse("task-action", args=[task.pk, "unarchive"])
    return trigger_client_event(response, "archived", {"id": task.pk, "title": task.title, "undoUrl": undo_url})


def delete(request: Request, task_id: str) -> HttpResponse:
    task = visible_task(request, task_id)
    if request.method != "POST":
        return _ask_to_delete(request, task)
    board, said = board_url(task), f"Deleted “{task}”."
    try:
        # Only a confirmation that warned of a loss sends `force`.
        archiving.delete_task(task, force="force" in request.POST, seen=request.POST.get("seen", ""))
    except Conflict as refusal:
        if refusal.code not in ("changed", "unsaved_work", "already_running"):
            raise
        return refused(_ask_to_delete(request, visible_task(request, task_id), refusal.code), refusal.code)
    if _comes_from(request, "board", "disk"):
        return trigger_client_event(done(request, board), "toast", {"value": said})
    messages.success(request, said)
    return go(request, board)


def _ask_to_archive(request: Request, task: Task, *, changed: bool = False) -> HttpResponse:
    # The version is read first: if the list is then newer, the press is refused and the question asked again.
    context = {"task": task, "seen": archiving.archive_version(task), "changed": changed}
    with suppress(Refusal, OSError):  # archiving then keeps the folder, and says why
        context["left_out"] = freeing.left_out_of(task)
    starts = _titles(request, list(blockers.waiting_only_for(task)))
    return refused(page(request, "task/archive.html", context | {"starts": starts}, "dialog"), "unconfirmed")


def _ask_to_delete(request: Request, task: Task, refusal: str = "") -> HttpResponse:
    deletion = archiving.deletion_of(task)
    context = {"task": task, "deletion": deletion, "starts": _titles(request, deletion.starts), "refusal": refusal}
    return page(request, "task/delete.html", context, "dialog")


def _titles(request: Request, tasks: list[Task]) -> list[str]:
    visible = Task.objects.visible_to(request.user).filter(pk__in=[task.pk for task in tasks])
    titles = dict(visible.values_list("pk", "title"))
    return [titles.get(task.pk, "A task in a workspace that you are not in") for task in tasks]


def _comes_from(request: Request, *pages: str) -> bool:
    return urlsplit(request.htmx.current_url_abs_path or "").path in map(reverse, pages)
