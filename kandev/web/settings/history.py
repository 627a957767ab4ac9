"""The history of settings, with undo."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_POST

from kandev.history import undoing
from kandev.history.models import Entry, Kind, Source
from kandev.web.http import Request, back, done
from kandev.web.settings.index import settings_page

PER_PAGE = 30
# Each recorded write is announced as one of these already.
ANNOUNCED = ("agent", "agent_profile", "executor_profile", "utility", "workspace", "repository", "workflow")
EVENTS = [
    "user.settings.updated",
    *(f"{name}.{how}" for name in ANNOUNCED for how in ("created", "updated", "deleted")),
]


def history(request: Request) -> HttpResponse:
    kind, source = request.GET.get("kind", ""), request.GET.get("door", "")
    entries = Entry.objects.listed(request.user, kind=kind, source=source).defer("stored_before", "stored_after")
    context = {
        "entries": Paginator(entries, PER_PAGE).get_page(request.GET.get("page")),
        "filters": [("kind", "Kind", Kind.choices, kind), ("door", "Changed through", Source.choices, source)],
        "filtered": kind or source,
        "events": EVENTS,
    }
    return settings_page(request, "settings/history.html", context, "entries")


@require_POST
def undo(request: Request, entry_id: str) -> HttpResponse:
    entry = undoing.undo(request.user, entry_id, seen=request.POST.get("seen", ""))
    if not request.htmx:
        messages.success(request, f"Set “{entry.label}” back.")
    return done(request, back(request, reverse("history")))
