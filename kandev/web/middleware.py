"""What every page shares: its security policy, and how a refusal reaches the user."""

from collections.abc import Callable
from functools import cache

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import DisallowedHost
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.cache import patch_vary_headers

from kandev.core.live import hub
from kandev.errors import NotFound, Refusal, Unavailable
from kandev.web import styles
from kandev.web.http import back, refused

SIGNED_OUT = "You are signed out. Sign in again in another tab, then try once more."


@cache
def content_security_policy() -> str:
    return (
        f"default-src 'self'; style-src 'self' {' '.join(styles.hashes())}; img-src 'self' data: blob:; "
        "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    )


class PageMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        # Read before the view runs: the page's event stream tells it if anything has happened since.
        request.live_position = hub.position()  # type: ignore[attr-defined]
        response = self.get_response(request)
        if "HX-Request" in request.headers and response.get("Location", "").startswith(settings.LOGIN_URL):
            response = _plain(SIGNED_OUT, 401)
        if response.get("Content-Type", "").startswith("text/html"):
            response.setdefault("Content-Security-Policy", content_security_policy())
            response.setdefault("Cache-Control", "private, no-cache")
            if request.resolver_match and request.resolver_match.namespace == "admin":
                # Django's script closes its pop-ups on `unload`, which Chromium refuses unless the page allows it.
                response.setdefault("Permissions-Policy", "unload=(self)")
            patch_vary_headers(response, ["HX-Request", "HX-Target"])
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return refusal_response(request, error) if isinstance(error, Refusal | OperationalError) else None


def refusal_response(request: HttpRequest, error: Refusal | OperationalError) -> HttpResponse:
    """Show a refusal that no form handled: as a toast, a message on the referring page, or an error page."""
    if isinstance(error, OperationalError):
        return _plain(Unavailable(error).message, 503)  # drawing a page would need the database
    if "HX-Request" in request.headers:
        return refused(_plain(error.message, error.status), error.code)
    if request.method == "POST" and (form_page := back(request, "")):
        messages.error(request, error.message)
        return refused(redirect(form_page), error.code)
    heading = "Not found" if isinstance(error, NotFound) else "That did not work"
    return render(request, "problem.html", {"heading": heading, "message": error.message}, status=error.status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, DisallowedHost):
        return _plain("Kandev does not answer to this host name. Set KANDEV_URL to this address, and restart it.", 400)
    return _plain("Kandev cannot read this request. Reload the page, then try again.", 400)


def _plain(text: str, status: int) -> HttpResponse:
    return HttpResponse(text, content_type="text/plain; charset=utf-8", status=status)
