"""Small pieces that views share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import parse_qs, urlsplit

from django.conf import settings
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django_htmx.http import HttpResponseClientRedirect, trigger_client_event
from django_htmx.middleware import HtmxDetails

from kandev.accounts.models import User
from kandev.errors import Refusal

REFUSED_HEADER = "Kandev-Refused"
CARD_HEADER = "Kandev-Card"


class Request(HttpRequest):
    """A request that has passed the sign-in check."""

    user: User
    htmx: HtmxDetails


def page(request: Request, template: str, context: dict[str, Any], fragment: str = "") -> HttpResponse:
    """The whole page, or for htmx only its partial named `fragment`."""
    response = render(request, f"{template}#{fragment}" if fragment and request.htmx else template, context)
    has_errors = any(isinstance(value, BaseForm) and value.errors for value in context.values())
    return refused(response) if has_errors else response


def refused(response: HttpResponse, code: str = "invalid") -> HttpResponse:
    """Mark a response as having made no write, whatever its status, so that the form's key can be used again."""
    response[REFUSED_HEADER] = code
    return response


def go(request: Request, url: str) -> HttpResponse:
    """Take the whole window to another page."""
    return HttpResponseClientRedirect(url) if request.htmx else redirect(url)


def back(request: HttpRequest, otherwise: str) -> str:
    """The page that a form was sent from."""
    referer = request.headers.get("Referer", "")
    return referer if url_has_allowed_host_and_scheme(referer, request.get_host()) else otherwise


def outside_url(request: HttpRequest) -> str:
    """Kandev's address for another device, or nothing where only this machine can reach it."""
    here = request.build_absolute_uri("/").removesuffix("/")
    is_local = urlsplit(here).hostname in ("127.0.0.1", "localhost", "::1")
    return str(settings.PUBLIC_URL or (settings.NETWORK_URL if is_local else here))


def done(request: Request, url: str) -> HttpResponse:
    """Respond to a write: tell htmx to refresh the page's live parts, or without htmx redirect to `url`."""
    if not request.htmx:
        return redirect(url)
    # An open board keeps the card in view that a redirect would have shown.
    cards = parse_qs(urlsplit(url).query).get("card", [])
    headers = {CARD_HEADER: cards[0]} if cards and cards[0].isprintable() else {}
    return trigger_client_event(HttpResponse(status=204, headers=headers), "done")


@contextmanager
def refusals_on(form: BaseForm, field: str | None = None) -> Iterator[None]:
    """Show a service's refusal on the form, at its field if the form has it."""
    try:
        yield
    except Refusal as refusal:
        error = ValidationError(refusal.message, code=refusal.code)
        form.add_error(refusal.field if refusal.field in form.fields else field, error)


def seen(request: Request, form: BaseForm, now: str) -> str:
    """Return the version that a dialog sends: the page's, or the current one once the dialog has reported a change."""
    if form.has_error(NON_FIELD_ERRORS, "changed"):
        return now
    return request.POST.get("seen") or request.GET.get("seen") or now


def number(request: Request, name: str) -> int:
    """A whole number from the query string. Anything else counts as 0."""
    text = request.GET.get(name, "")
    return int(text) if text.isdecimal() and len(text) < 18 else 0
