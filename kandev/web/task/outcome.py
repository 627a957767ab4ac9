"""Tells a person what became of a start, a message or a move, where the page that they are on would not show it."""

from urllib.parse import parse_qs, urlsplit

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django_htmx.http import trigger_client_event

from kandev.tasks.models import Task, TaskState
from kandev.web.http import Request, done


def acted_on(request: Request, task: Task, url: str, said: str = "") -> HttpResponse:
    """Respond like `done`, with the message `said`.

    If the task now awaits approval, say that and link to it instead.
    """
    if task.state == TaskState.AWAITING_APPROVAL and not task.archived:
        return _to_approval(request, task, url)
    if said and request.htmx:
        return trigger_client_event(done(request, url), "toast", {"value": said})
    if said:
        messages.success(request, said)
    return done(request, url)


def _to_approval(request: Request, task: Task, done_url: str) -> HttpResponse:
    url, said = task.get_absolute_url(), f"“{task}” has not started: it needs your approval first."
    if not request.htmx:
        messages.warning(request, said)
        return redirect(url)
    current = urlsplit(request.htmx.current_url_abs_path or "")
    if current.path == url and parse_qs(current.query).get("tab") != ["details"]:
        return done(request, url)  # the approval appears where the person is looking
    toast = {"value": said, "tone": "warning", "link": {"url": url, "text": "See why"}}
    return trigger_client_event(done(request, done_url), "toast", toast)
