"""What every page shares: its security policy, and how a refusal reaches the user."""

from collections.abc import Callable
from functools import cache

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import DisallowedHost
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import get_token
from django.shortcuts import redirect, render
from django.utils.cache import patch_vary_headers

from kandev.core.live import hub
from kandev.errors import Forbidden, NotFound, Refusal, Unavailable
from kandev.web import styles
from kandev.web.http import back, refused
from kandev.web.resending import is_from_our_page, resend_page, typed_text

SIGNED_OUT = "You are signed out. Sign in again in another tab, then try once more."
OTHER_USER = "Someone else has signed in since this page was opened. Sign in as yourself again, or reload the page."
NOT_OUR_FORM = (
    "Kandev could not tell that this form came from its own page. Reload the page and send it again. "
    "Behind a proxy, set KANDEV_URL to the address in your browser."
)
# Scripts send the browser's current CSRF token, and in this field the user that their page was drawn for.
PAGE_USER_FIELD = "page_user"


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
        elif _was_sent_signed_out(request, response):
            response = _signed_out_page(request)
        if response.get("Content-Type", "").startswith("text/html"):
            response.setdefault("Content-Security-Policy", content_security_policy())
            response.setdefault("Cache-Control", "private, no-cache")
            if request.resolver_match and request.resolver_match.namespace == "admin":
                # Django's script closes its pop-ups on `unload`, which Chromium refuses unless the page allows it.
                response.setdefault("Permissions-Policy", "unload=(self)")
            patch_vary_headers(response, ["HX-Request", "HX-Target"])
        return response

    def process_view(self, request: HttpRequest, *_: object) -> HttpResponse | None:
        if request.method != "POST" or not request.user.is_authenticated or request.path.startswith("/api/"):
            return None
        if request.POST.get(PAGE_USER_FIELD, request.user.browser_id) == request.user.browser_id:
            return None
        if "HX-Request" in request.headers:
            return _plain(OTHER_USER, 403)
        return render(request, "problem.html", {"heading": "That was not sent", "message": OTHER_USER}, status=403)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return refusal_response(request, error) if isinstance(error, Refusal | OperationalError) else None


def refusal_response(request: HttpRequest, error: Refusal | OperationalError) -> HttpResponse:
    """Show a refusal that no form handled: as a toast, with the typed text, on the referring page, or as a page."""
    typed = [] if "HX-Request" in request.headers else typed_text(request)
    if isinstance(error, OperationalError):  # drawing a page would need the database
        return _plain("\n\n".join([Unavailable(error).message, *(["You typed:", *typed] if typed else [])]), 503)
    if "HX-Request" in request.headers:
        return refused(_plain(error.message, error.status), error.code)
    if typed:
        can_resend = not isinstance(error, NotFound | Forbidden)
        return refused(resend_page(request, error.message, error.status, can_resend=can_resend), error.code)
    if request.method == "POST" and (form_page := back(request, "")):
        messages.error(request, error.message)
        return refused(redirect(form_page), error.code)
    heading = "Not found" if isinstance(error, NotFound) else "That did not work"
    return render(request, "problem.html", {"heading": heading, "message": error.message}, status=error.status)


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Refuse a form whose token is wrong. One from our own page is older than the last sign-in, and is given back."""
    ours = is_from_our_page(request) and _needs_sign_in(request)
    if "HX-Request" in request.headers:
        if not ours:
            return _plain(NOT_OUR_FORM, 403)
        get_token(request)  # sets the cookie, if the browser has lost it
        return (
            _plain("That did not go through. Try again.", 403)
            if request.user.is_authenticated
            else _plain(SIGNED_OUT, 401)
        )
    if not ours:
        return render(
            request, "problem.html", {"heading": "That form is out of date", "message": NOT_OUR_FORM}, status=403
        )
    if not request.user.is_authenticated:
        return _signed_out_page(request)
    name = request.user.get_username()
    return resend_page(request, f"The form is from before the last sign-in. You can now send it as {name}.", 403)


def _needs_sign_in(request: HttpRequest) -> bool:
    return request.resolver_match is not None and getattr(request.resolver_match.func, "login_required", True)


def _was_sent_signed_out(request: HttpRequest, response: HttpResponse) -> bool:
    redirected = request.method == "POST" and response.status_code == 302
    return (
        redirected
        and _needs_sign_in(request)
        and not request.user.is_authenticated
        and is_from_our_page(request)
        and "?next=" in response["Location"]
    )


def _signed_out_page(request: HttpRequest) -> HttpResponse:
    return resend_page(request, "You are signed out. This page keeps your form: sign in, then continue here.", 403)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, DisallowedHost):
        return _plain("Kandev does not answer to this host name. Set KANDEV_URL to this address, and restart it.", 400)
    return _plain("Kandev cannot read this request. Reload the page, then try again.", 400)


def _plain(text: str, status: int) -> HttpResponse:
    return HttpResponse(text, content_type="text/plain; charset=utf-8", status=status)
