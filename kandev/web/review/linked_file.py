"""Where an agent's link to a file leads: to its diff if that shows the linked line, or else to the file itself."""

from contextlib import suppress
from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from kandev.errors import Refusal
from kandev.git.patches import Line, read_patches
from kandev.review.changes import changed_file, git_folder
from kandev.review.linked_files import Content, Target, find_target, read_file
from kandev.tasks.models import Task
from kandev.web.http import Request
from kandev.web.review.code import highlight
from kandev.web.review.files import FIRST_LINES, File
from kandev.web.task.links import visible_task

SHOWN_LINES = 5000


def linked_file(request: Request, task_id: str) -> HttpResponse:
    task, link = visible_task(request, task_id), request.GET.get("link", "")
    context: dict[str, Any] = {"task": task, "path": link}
    try:
        target = find_target(task.checkout, link)
        with suppress(Refusal):
            context["diff"], shows_line = _diff(task, target)
            if shows_line:
                return redirect(context["diff"])
        context |= {"path": target.path} | _lines(target.path, read_file(task.checkout, target.path))
    except Refusal as refusal:
        if "diff" in context:  # such as a deleted file, or an archived task's
            return redirect(context["diff"])
        context["problem"] = refusal.message
    else:
        if target.line and "line" not in request.GET:  # only a fragment makes the browser scroll
            return redirect(f"{request.get_full_path()}&line#L{target.line}")
    return render(request, "changes/linked_file.html", context)


def _diff(task: Task, target: Target) -> tuple[str, bool]:
    """Return the address of a changed file's diff, and whether it opens with the linked line in it."""
    change = changed_file(task.checkout, target.path)
    query = {"q": target.path} | ({"line": str(target.line)} if target.line else {})
    address = reverse("changes", args=[task.pk], query=query, fragment=f"file-{File(change).key}")
    if not target.line:
        return address, True
    (patch,) = read_patches(git_folder(task.checkout), [change])
    return address, any(line.new == target.line for line in patch[:FIRST_LINES])


def _lines(path: str, content: Content) -> dict[str, Any]:
    texts = content.text.replace("\r\n", "\n").removesuffix("\n").split("\n", SHOWN_LINES)
    lines = [Line("added", text, new=number) for number, text in enumerate(texts[:SHOWN_LINES], 1)]
    return {"lines": highlight(path, lines), "cut": content.cut or len(texts) > SHOWN_LINES}
