"""Where an agent's link to a file leads: to its diff if the task changed it, or else to the file itself."""

from contextlib import suppress
from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from kandev.errors import Refusal
from kandev.git.patches import Line
from kandev.review.changes import changed_file
from kandev.review.linked_files import Content, find_target, read_file
from kandev.web.http import Request
from kandev.web.review.code import highlight
from kandev.web.review.files import File
from kandev.web.task.links import visible_task

SHOWN_LINES = 5000


def linked_file(request: Request, task_id: str) -> HttpResponse:
    task, link = visible_task(request, task_id), request.GET.get("link", "")
    context: dict[str, Any] = {"task": task, "path": link}
    try:
        target = find_target(task.checkout, link)
        with suppress(Refusal):
            key = File(changed_file(task.checkout, target.path)).key
            return redirect(reverse("changes", args=[task.pk], query={"q": target.path}, fragment=f"file-{key}"))
        context |= {"path": target.path} | _lines(target.path, read_file(task.checkout, target.path))
    except Refusal as refusal:
        context["problem"] = refusal.message
    else:
        if target.line and "line" not in request.GET:  # only a fragment makes the browser scroll
            return redirect(f"{request.get_full_path()}&line#L{target.line}")
    return render(request, "changes/linked_file.html", context)


def _lines(path: str, content: Content) -> dict[str, Any]:
    texts = content.text.replace("\r\n", "\n").removesuffix("\n").split("\n", SHOWN_LINES)
    lines = [Line("added", text, new=number) for number, text in enumerate(texts[:SHOWN_LINES], 1)]
    return {"lines": highlight(path, lines), "cut": content.cut or len(texts) > SHOWN_LINES}
