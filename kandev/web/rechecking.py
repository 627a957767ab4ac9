"""Tells an open page whether its address still shows its user anything.

After a deletion, a change of access or a gap in the event stream, `static/js/live.js` requests the page again with the
version that it was drawn at. The page's own view decides, so no page needs a rule of its own. The answer is 204 if
nothing has been removed since, else the fresh page, or the reason why there is none.
"""

from collections.abc import Callable

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import REDIRECT_FIELD_NAME
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.http import urlencode

from kandev.core.live import hub

RECHECK_HEADER = "Kandev-Recheck"
GONE_HEADER = "Kandev-Gone"

View = Callable[[HttpRequest], HttpResponse]


def is_recheck(request: HttpRequest) -> bool:
    return request.method == "GET" and RECHECK_HEADER in request.headers


def recheck_pages(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        removal = hub.last_removal()  # read before the view runs, so that a removal meanwhile is not missed

        def version() -> str:
            return f"{request.user.pk}.{'admin' if request.user.is_staff else 'member'}.{removal}"

        request.page_version = version  # type: ignore[attr-defined]
        if not is_recheck(request):
            return get_response(request)
        request.rechecking = True  # type: ignore[attr-defined]
        if request.headers[RECHECK_HEADER] == version():
            return HttpResponse(status=204)
        response = _recheck(request, get_response)
        response["Cache-Control"] = "no-store"
        return response

    return middleware


def _recheck(request: HttpRequest, get_response: View) -> HttpResponse:
    user_id, role, *_ = (request.headers[RECHECK_HEADER] + ".").split(".")
    here = request.get_full_path()
    if not request.user.is_authenticated:
        message = "This browser was signed out, or its access was revoked."
        sign_in = f"{settings.LOGIN_URL}?{urlencode({REDIRECT_FIELD_NAME: here})}"
        return _gone(request, cause="You are signed out", message=message, sign_in=sign_in)
    if user_id and user_id != str(request.user.pk):
        message = f"This browser is now signed in as {request.user.get_username()}."
        return _gone(request, cause="This page was another user’s", message=message, reload=here)
    response = get_response(request)
    if role == "admin" and not request.user.is_staff:
        message = "Another admin has made you a member, so this page showed more than you can use now."
        reload = here if response.status_code == 200 else ""
        return _gone(request, cause="You are no longer an admin", message=message, reload=reload)
    if response.get("Location") == reverse("admin:index"):  # how the admin answers for a record that is not there
        # Or the next page would show the admin's own message about it.
        list(messages.get_messages(request))
        return _gone(request, message="This record has been deleted, so it can no longer be changed.")
    if response.status_code in (403, 404):
        # As a success, or the browser would log an error for each recheck.
        response.status_code, response[GONE_HEADER] = 200, "true"
    elif 200 < response.status_code < 500:
        return HttpResponse(status=204)  # such as a page that only a form leads to
    return response


def _gone(request: HttpRequest, **context: str) -> HttpResponse:
    response = render(request, "problem.html", context)
    response[GONE_HEADER] = "true"
    return response
