"""Gives a form back when it was not accepted and no view drew it again, so that it can be sent once more."""

import re
from dataclasses import dataclass

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from kandev.core.drafts import BASELINE
from kandev.web.http import back

# The fields for text of several lines. Any other shows as typed text if it is a title or has a space.
LONG_TEXT = ("text", "description", "message", "body")
# A password, a secret variable's value and a notification's URL are asked for again, and never drawn.
SECRET_NAME = re.compile(r"\w*password\d?|secret-\w+-value|url")
NOT_SECRET = ("usable_password",)
PASSWORD_IN_URL = re.compile(r"\s*(https?://|\w+://[^/\s:]*:)[^/\s]*@")


@dataclass(frozen=True)
class Entry:
    name: str
    value: str
    kind: str  # hidden, line, lines, secret or files
    label: str = ""


def is_from_our_page(request: HttpRequest) -> bool:
    """Whether a page of this installation sent the form. Another site must not get its form drawn for one press."""
    origin = request.headers.get("Origin")
    return bool(origin) and origin in (f"{request.scheme}://{request.get_host()}", settings.PUBLIC_URL)


def typed_text(request: HttpRequest) -> list[str]:
    return [entry.value for entry in _entries(request) if entry.kind in ("line", "lines") and entry.value.strip()]


def resend_page(request: HttpRequest, reason: str, status: int, *, can_resend: bool = True) -> HttpResponse:
    came_from = back(request, reverse("board"))
    context = {"reason": reason, "entries": _entries(request), "came_from": came_from, "can_resend": can_resend}
    response = render(request, "forms/resend.html", context, status=status)
    response["Cache-Control"] = "no-store"
    # Some views redirect to the referrer, and this page's address may take only a POST.
    response["Referrer-Policy"] = "strict-origin"
    return response


def _entries(request: HttpRequest) -> list[Entry]:
    sent = [(name, value) for name, values in request.POST.lists() if name != "csrfmiddlewaretoken" for value in values]
    entries = [Entry(name, "", "files", _label(request, name)) for name in request.FILES]
    for name, value in sent:
        kind = _kind(name, value, request.POST.get(BASELINE + name))
        entries.append(Entry(name, "" if kind == "secret" else value, kind, _label(request, name)))
    return sorted(entries, key=lambda entry: entry.kind == "files")


def _kind(name: str, value: str, baseline: str | None) -> str:
    if value and SECRET_NAME.fullmatch(name) and name not in NOT_SECRET:
        return "secret"
    if value == baseline or name.startswith(BASELINE):
        return "hidden"
    if name in LONG_TEXT or "\n" in value:
        return "lines"
    if PASSWORD_IN_URL.match(value):
        return "secret"
    return "line" if name == "title" or " " in value else "hidden"


def _label(request: HttpRequest, name: str) -> str:
    row, _, field = name.rpartition("-")
    variable = request.POST.get(f"{row}-key") if field == "value" else ""
    return variable or field.replace("_", " ").capitalize().replace("1", "").replace("2", " again")
