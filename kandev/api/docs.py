"""The OpenAPI document and its page. Either a session or a token opens them."""

from collections.abc import Callable
from typing import Any

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from ninja import NinjaAPI
from ninja.openapi.docs import DocsBase

from kandev.accounts import receipts
from kandev.api.auth import Token
from kandev.api.errors import unauthorized

POLICY = "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

DESCRIPTION = """\
Send `Authorization: Bearer TOKEN` with each call; `kandev token` prints a new token. To try a call on this page,
enter one under **Authorize**.

A PATCH changes only the fields that it names, and `null` or `""` clears a reference. A list takes `limit` and
`offset`. An error is `{"error": "a sentence", "code": "a_word"}`.
"""

ERROR = {
    "description": "A refusal: 400, 401, 403, 404, 409 or 413.",
    "content": {
        "application/json": {
            "schema": {
                "type": "object",
                "required": ["error", "code"],
                "properties": {name: {"type": "string"} for name in ("error", "code", "field")},
            }
        }
    },
}

IDEMPOTENCY_KEY = {
    "name": receipts.KEY_HEADER,
    "in": "header",
    "schema": {"type": "string", "minLength": 1, "maxLength": receipts.MAX_KEY},
    "description": "A new UUID for each write. A repeat with the same key does nothing, and gets the first answer.",
}

# The stream is served ahead of Django, so django-ninja does not know of it.
EVENTS = {
    "operationId": "stream_events",
    "summary": "Stream Events",
    "description": "Server-sent events, such as `user.settings.updated`, `task.created`, `task.updated`, "
    "`session.updated` and `message.updated`, each with JSON `data`. Missed events are not replayed: read what you "
    "need again after you reconnect. The stream never ends, so read it with `curl -N` rather than on this page.",
    "tags": ["Events"],
    "security": [{Token.__name__: []}],
    "parameters": [
        {
            "name": "messages",
            "in": "query",
            "schema": {"type": "string"},
            "description": "Narrows `message.updated` to the task with this id. An empty value leaves that event out.",
        }
    ],
    "responses": {"200": {"description": "OK", "content": {"text/event-stream": {"schema": {"type": "string"}}}}},
}


class DocumentedAPI(NinjaAPI):
    def get_openapi_operation_id(self, operation: Any) -> str:
        return str(operation.view_func.__name__)

    def get_openapi_schema(self, **options: Any) -> Any:
        schema = super().get_openapi_schema(**options)
        schema["paths"]["/api/v1/events"] = {"get": EVENTS}
        schema["components"]["responses"] = {"Error": ERROR}
        for operations in schema["paths"].values():
            for method, operation in operations.items():
                responses = operation["responses"] | {"4XX": {"$ref": "#/components/responses/Error"}}
                operations[method] = operation | {"responses": responses}
                if method != "get":
                    operations[method]["parameters"] = [*operation["parameters"], IDEMPOTENCY_KEY]
        return schema


class DocsPage(DocsBase):
    def render_page(self, request: HttpRequest, api: NinjaAPI, **kwargs: Any) -> HttpResponse:
        swagger = {"url": self.get_openapi_url(api, kwargs), "validatorUrl": None}
        response = render(request, "api/docs.html", {"swagger": swagger})
        response["Content-Security-Policy"] = POLICY
        return response


def for_users(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @require_safe
    def guarded(request: HttpRequest) -> HttpResponse:
        if request.user.is_authenticated or Token()(request):
            return view(request)
        return redirect_to_login(request.path) if "text/html" in request.headers.get("Accept", "") else unauthorized()

    return guarded
