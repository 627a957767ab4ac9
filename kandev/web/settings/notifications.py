"""Where the user is told what became of their tasks."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from kandev.core import records
from kandev.core.address import public_url
from kandev.notifications import outbox, targets
from kandev.notifications.models import Event
from kandev.web.http import Request, refusals_on
from kandev.web.rendering import EXACT_TEXT
from kandev.web.settings.confirming import confirm
from kandev.web.settings.index import settings_page

EXAMPLES = {
    "ntfy": "ntfys://ntfy.sh/TOPIC",
    "Slack": "https://hooks.slack.com/services/T…/B…/TOKEN",
    "Telegram": "tgram://BOT_TOKEN/CHAT_ID",
    "A webhook": "jsons://example.com/PATH",
}


class TargetForm(forms.Form):
    url = forms.CharField(
        label="Apprise URL",
        help_text="It is stored encrypted and never shown again.",
        widget=forms.TextInput(EXACT_TEXT),
    )
    name = forms.CharField(
        label="Name (optional)",
        required=False,
        widget=forms.TextInput({"placeholder": "My phone", "autocomplete": "off"}),
    )


@never_cache
def notifications(request: Request) -> HttpResponse:
    form = TargetForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with refusals_on(form):
            target = targets.add_target(request.user, **form.cleaned_data)
            messages.success(request, f"Added “{target}”. Press Test to try it.")
            return redirect("notifications")
    rows = [
        (target, [(event, getattr(target, event)) for event in Event])
        for target in request.user.notification_targets.all()
    ]
    context = {"form": form, "rows": rows, "examples": EXAMPLES, "public_url": public_url()}
    return settings_page(request, "settings/notifications.html", context)


@require_POST
def choose_events(request: Request, target_id: str) -> HttpResponse:
    target = targets.find_target(request.user, target_id)
    records.update(target, **{event: event in request.POST for event in Event.values})
    messages.success(request, f"Saved “{target}”.")
    return redirect("notifications")


def test_target(request: Request, target_id: str) -> HttpResponse:
    """Queue a test on a POST, and render its outcome. The page polls until the test has one."""
    target = targets.find_target(request.user, target_id)
    if request.method == "POST":
        outbox.queue_test(target)
    if not request.htmx:
        return redirect("notifications")
    # Read in this order, a test that has ended never shows the outcome of the one before.
    testing = target.testing
    target.refresh_from_db()
    return render(request, "settings/notifications.html#outcome", {"target": target, "testing": testing})


def remove_target(request: Request, target_id: str) -> HttpResponse:
    target = targets.find_target(request.user, target_id)
    return confirm(
        request,
        target.delete,
        verb="Remove",
        name=target.name,
        consequence="It gets no more notifications, and its URL is forgotten.",
        back=reverse("notifications"),
    )
