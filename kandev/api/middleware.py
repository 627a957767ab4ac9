"""Gives `/api/` a URLconf of its own, so that no page waits for django-ninja and pydantic to be imported."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import set_urlconf

URLCONF = "kandev.api.urls"

View = Callable[[HttpRequest], HttpResponse]


def route_api(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        if not request.path.startswith("/api/"):
            return get_response(request)
        request.urlconf = URLCONF
        set_urlconf(URLCONF)  # for its error handlers, when a later middleware refuses the request
        response = get_response(request)
        if response.status_code == 405:  # django-ninja answers this one in plain text, past its error handlers
            allowed = ", ".join(sorted(response["Allow"].split(", ")))
            body = {"error": f"This address takes {allowed}, not {request.method}.", "code": "method_not_allowed"}
            response = JsonResponse(body, status=405, headers={"Allow": allowed})
        response.setdefault("Cache-Control", "no-store")
        return response

    return middleware
