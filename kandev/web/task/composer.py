"""The message box, and the ways to steer a session from it."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.views.decorators.http import require_POST

from kandev.sessions.models import Session
from kandev.tasks import messaging
from kandev.tasks.models import Task
from kandev.tasks.requests import revoke_allowances
from kandev.tasks.sessions import is_like, session_for_message
from kandev.web.board.new_task import PromptField
from kandev.web.choices import offer, profile_choices
from kandev.web.http import Request, done, page, refusals_on
from kandev.web.task.links import visible_task
from kandev.web.task.outcome import acted_on


def successor(task: Task) -> Session | None:
    """Return the session that would get the next message, if its settings differ from the latest session's."""
    latest = task.latest_session
    upcoming = latest and session_for_message(task)
    if upcoming and latest and not (is_like(upcoming, latest) and upcoming.chosen_model == latest.chosen_model):
        return upcoming
    return None


@require_POST
def send(request: Request, task_id: str) -> HttpResponse:
    task = visible_task(request, task_id)
    images = [image.read() for image in request.FILES.getlist("images")]
    sent = messaging.send_message(request.user, task, request.POST.get("text", "").replace("\r\n", "\n"), images)
    return acted_on(request, sent.task, task.get_absolute_url())


def switch(request: Request, task_id: str) -> HttpResponse:
    task = visible_task(request, task_id)
    if request.method != "POST":
        return page(request, "task/switch.html", {"task": task, "session": task.latest_session}, "dialog")
    messaging.steer(request.user, task, model=request.POST.get("model", ""), mode=request.POST.get("mode", ""))
    return done(request, task.get_absolute_url())


@require_POST
def ask_again(request: Request, task_id: str) -> HttpResponse:
    task = visible_task(request, task_id)
    if task.latest_session:
        revoke_allowances(task.latest_session)
    return done(request, task.get_absolute_url())


class ContinueForm(forms.Form):
    agent_profile_id = forms.ChoiceField(
        label="Profile", error_messages={"required": "Choose the profile to go on with."}
    )
    text = PromptField(
        label="Message",
        required=False,
        help_text="Left empty, it gets the prompt that failed or was never sent, or else is told to continue.",
        widget=forms.Textarea({"rows": 3}),
    )

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        offer(self, "agent_profile_id", profile_choices("Choose a profile"))


def continue_with(request: Request, task_id: str) -> HttpResponse:
    task = visible_task(request, task_id)
    form = ContinueForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with refusals_on(form):
            entered = form.cleaned_data
            task = messaging.continue_with(request.user, task, entered["agent_profile_id"], entered["text"])
            return acted_on(request, task, task.get_absolute_url())
    return page(request, "task/continue.html", {"task": task, "form": form}, "dialog")
