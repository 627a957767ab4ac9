"""The changes page. It comes with its first lines, and fetches the others as they come into view."""

from contextlib import suppress
from typing import Any

from django.core import signing
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from kandev.core.records import find
from kandev.errors import Invalid, Refusal
from kandev.git.changes import Changes, between
from kandev.git.command import GitError
from kandev.review import viewed
from kandev.review.changes import changes_of, git_folder, work_of
from kandev.review.merge_preview import preview_merge
from kandev.review.missing_base import MissingBase, possible_bases
from kandev.review.models import Comment
from kandev.tasks.models import Task
from kandev.web.board.moving import destinations
from kandev.web.http import Request, done, number, page
from kandev.web.review.files import FIRST_LINES, File, draw_lines, files_of
from kandev.web.task.composer import successor
from kandev.web.task.links import visible_task

FILES_ON_A_PAGE = 50
FILES_AT_FIRST = 6
FILES_IN_SUMMARY = 6
MOST_WIDENED = 500


def changes_page(request: Request, task_id: str) -> HttpResponse:
    related = ("workspace", "workflow_step__workflow", "latest_session", "agent_profile__agent")
    task = find(Task.objects.visible_to(request.user).select_related(*related).with_checkouts(), task_id)
    comments = list(task.comments.select_related("author"))
    context: dict[str, Any] = {
        "task": task,
        "session": task.latest_session,
        "profile": task.active_profile,
        "destinations": destinations(task),
        "successor": successor(task),
        "unsent": sum(not comment.sent_at for comment in comments),
        "other_comments": comments,
    }
    try:
        if task.checkout.repository_id and (work := work_of(task.checkout)):
            context |= {"work": work} | _listing(request, task, work.changes, comments)
    except MissingBase as missing:
        context |= {"missing_base": missing.branch, "possible_bases": possible_bases(task.checkout)}
    except Refusal as refusal:
        context["problem"] = refusal.message
    return page(request, "changes/page.html", context, "changes")


def summary(request: Request, task_id: str) -> HttpResponse:
    """Render the summary of changes for the side of the task page."""
    task = visible_task(request, task_id)
    try:
        work = work_of(task.checkout)
    except Refusal as refusal:
        return render(request, "changes/summary.html", {"task": task, "problem": refusal.message})
    changes = work.changes if work else None
    files = files_of(changes.files[:FILES_IN_SUMMARY] if changes else [])
    context = {"task": task, "work": work, "changes": changes, "files": files, "read": True}
    return render(request, "changes/summary.html", context)


def merge_preview(request: Request, task_id: str) -> HttpResponse:
    """Render the merge preview. It is fetched after the page, which must not wait for a trial merge."""
    task, found = visible_task(request, task_id), None
    with suppress(Refusal):  # the page shows it, or else merging does
        found = preview_merge(task.checkout)
    return render(request, "changes/merge_preview.html", {"task": task, "preview": found})


def lines(request: Request, task_id: str) -> HttpResponse:
    """Render the diff lines of each `file`. The comparison is signed, so git gets only ids that Kandev made."""
    task = visible_task(request, task_id)
    try:
        since, tree = _signer(task).unsign(request.GET.get("at", "")).split()
    except signing.BadSignature:
        raise Invalid("This page is out of date. Reload it.") from None
    try:
        return _lines(request, task, between(git_folder(task.checkout), since, tree))
    except GitError:  # earlier versions of uncommitted files are not kept for long
        if changes := changes_of(task.checkout):
            return _lines(request, task, changes)
        raise


def _lines(request: Request, task: Task, changes: Changes) -> HttpResponse:
    keys = request.GET.getlist("file")[:FILES_ON_A_PAGE]
    files = [file for file in files_of(changes.files, task.comments.select_related("author")) if file.key in keys]
    for file in files:
        file.wanted = max(number(request, file.key), FIRST_LINES)
        file.widened = min(number(request, f"widened-{file.key}"), MOST_WIDENED)
    draw_lines(task, changes, files)
    return render(request, "changes/lines.html", {"files": files})


@require_POST
def mark_viewed(request: Request, task_id: str) -> HttpResponse:
    task = visible_task(request, task_id)
    viewed.mark_viewed(request.user, task, request.GET.get("path", ""), request.POST.get("version", ""))
    return done(request, address_of(task))


def address_of(task: Task) -> str:
    return f"{task.get_absolute_url()}changes/"


def _listing(request: Request, task: Task, changes: Changes, comments: list[Comment]) -> dict[str, Any]:
    wanted = request.GET.get("q", "").strip()
    matching = [one for one in changes.files if wanted.casefold() in one.path.casefold()] if wanted else changes.files
    sheet = Paginator(matching, FILES_ON_A_PAGE).get_page(request.GET.get("page"))
    files = files_of(sheet, comments)
    seen = viewed.viewed_paths(request.user, task, changes)
    for file in files:
        file.viewed = file.change.path in seen
    if not request.htmx:
        draw_lines(task, changes, _first_screens(files))
    placed = {comment.pk for file in files for comment in file.comments}
    paths = {"", *(path for file in changes.files for path in (file.path, file.old_path))} if comments else set()
    return {
        "comments_without_file": {comment.pk for comment in comments if comment.path not in paths},
        "changes": changes,
        "comparison": _signer(task).sign(f"{changes.since} {changes.tree}"),
        "q": wanted,
        "sheet": sheet,
        "files": files,
        "viewed": len(seen),
        "other_comments": [comment for comment in comments if comment.pk not in placed],
    }


def _first_screens(files: list[File]) -> list[File]:
    first: list[File] = []
    for file in files:
        if (
            len(first) == FILES_AT_FIRST
            or sum(one.change.added + one.change.removed for one in first) > FIRST_LINES / 3
        ):
            break
        if not file.viewed:
            first.append(file)
    return first


def _signer(task: Task) -> signing.Signer:
    return signing.Signer(salt=f"changes of {task.pk}")
