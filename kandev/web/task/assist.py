"""The Improve button beside a task's prompt, and Summarise in its menu."""

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from kandev.tasks import assist
from kandev.web.board.new_task import PromptField
from kandev.web.http import Request, page
from kandev.web.task.links import visible_task


@require_POST
def improve(request: Request, task_id: str = "") -> HttpResponse:
    """Improve the prompt without saving it. The dialog puts the result in its field."""
    task = visible_task(request, task_id) if task_id else None
    prompt = PromptField().to_python(request.POST.get("description"))
    call = assist.improve_prompt(request.user, title=request.POST.get("title", ""), prompt=prompt, task=task)
    return render(request, "task/improve.html#outcome", {"call": call})


def summarise(request: Request, task_id: str) -> HttpResponse:
    """Summarise the conversation. That costs money, so a GET only renders the dialog, which then posts."""
    task = visible_task(request, task_id)
    if request.method != "POST":
        return page(request, "task/summary.html", {"task": task}, "dialog")
    return page(request, "task/summary.html", {"task": task, "call": assist.summarise(request.user, task)}, "summary")
