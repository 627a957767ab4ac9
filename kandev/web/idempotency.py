"""Runs each form once, however often it is sent.

`{% post_tokens %}` puts a key in the form, and `static/js/idempotency.js` sends one as a header for htmx and scripts.
The same key with other content is another request, since Back shows a form with the key that it had.
"""

import hashlib
import json
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse

from kandev.accounts import receipts
from kandev.errors import Refusal
from kandev.web.http import REFUSED_HEADER
from kandev.web.middleware import PAGE_USER_FIELD, refusal_response

KEY_FIELD = "idempotency_key"
CSRF_FIELD = "csrfmiddlewaretoken"
NOT_CONTENT = (KEY_FIELD, CSRF_FIELD, PAGE_USER_FIELD)
# Holds the key of the last plain form that was accepted, so that `static/js/unsent.js` can drop its copy.
ACCEPTED_COOKIE = "kandev_accepted"
# A repeat that comes later than this is no double tap, so the person is told that it did nothing.
DOUBLE_TAP = timedelta(seconds=5)
ALREADY_DONE = "You had sent this already, so it was not done a second time."


class IdempotencyMiddleware:
    """Replays repeated form posts.

    It comes after the CSRF and sign-in checks, and before `MessageMiddleware`, whose cookie it stores.
    """

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self.get_response(request)
        if claim := getattr(request, "idempotency_claim", None):
            # The admin redirects after each write, and draws a page only to refuse or to ask.
            refused = REFUSED_HEADER in response or (_is_admin(request) and response.status_code == 200)
            if not refused and response.status_code < 400 and "HX-Request" not in request.headers:
                key = request.POST.get(KEY_FIELD, "")[: receipts.MAX_KEY]
                response.set_cookie(ACCEPTED_COOKIE, key, secure=settings.BEHIND_TLS, samesite="Lax")
            claim.finish(response, refused=refused)
        return response

    def process_view(self, request: HttpRequest, view: Any, *_: object) -> HttpResponse | None:
        # Signing in sets a cookie that a repeat cannot be given, and the API has a decorator of its own.
        if request.method != "POST" or not getattr(view, "login_required", True) or not request.user.is_authenticated:
            return None
        if not (key := _key(request)):
            return None
        try:
            claim = receipts.claim(request.user, key, _digest(request), reusable=True)
        except (Refusal, OperationalError) as error:
            return refusal_response(request, error)
        if not isinstance(claim, receipts.Replay):
            request.idempotency_claim = claim  # type: ignore[attr-defined]
            return None
        if "Location" in claim.response and claim.age > DOUBLE_TAP:
            messages.info(request, ALREADY_DONE)
        return claim.response


def _is_admin(request: HttpRequest) -> bool:
    return request.resolver_match is not None and request.resolver_match.namespace == "admin"


def _key(request: HttpRequest) -> str:
    if "redraw" in request.POST:  # saves nothing, and is sent on each live event
        return ""
    # Django draws the admin's forms. Their CSRF token is masked anew for each page, so it serves as their key.
    field = CSRF_FIELD if _is_admin(request) else KEY_FIELD
    return request.headers.get(receipts.KEY_HEADER) or request.POST.get(field, "")


def _digest(request: HttpRequest) -> str:
    fields = sorted((name, values) for name, values in request.POST.lists() if name not in NOT_CONTENT)
    files = []
    for name, uploads in request.FILES.lists():
        for upload in uploads:
            files.append((name, hashlib.sha256(upload.read()).hexdigest()))
            upload.seek(0)
    sent = [request.get_full_path(), "HX-Request" in request.headers, fields, files]
    return hashlib.sha256(json.dumps(sent).encode()).hexdigest()
