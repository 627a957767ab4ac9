"""Every error as `{"error": "a sentence", "code": "a_word"}`."""

from collections.abc import Mapping
from typing import Any

from django.apps import apps
from django.db import OperationalError
from django.http import HttpRequest, JsonResponse
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, HttpError, ValidationError

from kandev.core.http import UNAUTHORIZED
from kandev.errors import Refusal, Unavailable

MAX_PROBLEMS = 5
MAX_FIELD = 200  # an unknown field's name is repeated in the answer


def error(status: int, code: str, message: str, /, **details: object) -> JsonResponse:
    return JsonResponse({"error": message, "code": code, **details}, status=status)


def unauthorized(*_: object) -> JsonResponse:
    response = error(401, "unauthorized", UNAUTHORIZED)
    response["WWW-Authenticate"] = "Bearer"
    return response


def bad_request(request: HttpRequest, exception: Exception) -> JsonResponse:
    return error(400, "invalid", "Kandev cannot read this request. Check its address, its Host header and its size.")


def no_route(request: HttpRequest, exception: Exception) -> JsonResponse:
    hint = "Leave out the slash at its end." if request.path.endswith("/") else "/api/v1/docs lists what there is."
    return error(404, "not_found", f"The API has no address {request.path}. {hint}")


def crashed(request: HttpRequest) -> JsonResponse:
    return error(500, "server_error", "Kandev failed to handle this request. The server's log has the cause.")


def handle_errors(api: NinjaAPI) -> None:
    handlers: dict[type[Exception], Any] = {
        Refusal: _refused,
        OperationalError: lambda request, cause: _refused(request, Unavailable(cause)),
        AuthenticationError: unauthorized,
        HttpError: _not_json,
        ValidationError: _malformed,
    }
    for kind, handler in handlers.items():
        api.add_exception_handler(kind, handler)


def _refused(request: HttpRequest, refusal: Refusal) -> JsonResponse:
    if not refusal.field:
        return error(refusal.status, refusal.code, refusal.api_message, **refusal.details)
    field = _api_name(refusal.field)
    message = refusal.api_message if field in refusal.api_message else f"{field}: {refusal.api_message}"
    return error(refusal.status, refusal.code, message, field=field, **refusal.details)


def _api_name(field: str) -> str:
    """Return the API's name for a model field: a reference is named by its id column."""
    if field == "user":  # the usage report's filter, which takes a name
        return field
    columns = (column for model in apps.get_models() for column in model._meta.concrete_fields)
    return next((column.attname for column in columns if column.name == field and column.is_relation), field)


def _not_json(request: HttpRequest, problem: HttpError) -> JsonResponse:
    if isinstance(problem.__cause__, Refusal):
        return _refused(request, problem.__cause__)
    return error(400, "invalid_json", f"The body is not valid JSON ({problem.__cause__}). Send a JSON object.")


def _malformed(request: HttpRequest, invalid: ValidationError) -> JsonResponse:
    problems = invalid.errors[:MAX_PROBLEMS]
    details = {"field": field} if (field := _field(problems[0])) else {}
    return error(400, "invalid", " ".join(map(_sentence, problems)), **details)


def _field(problem: Mapping[str, Any]) -> str:
    source, *path = problem["loc"]
    # In a body, the first step is the name of the view's argument.
    return ".".join(map(str, path[1:] if source == "body" else path))[:MAX_FIELD]


def _sentence(problem: Mapping[str, Any]) -> str:
    field = _field(problem)
    if not field:
        return "Send a JSON object as the body."
    match problem["type"]:
        case "missing":
            return f"{field} is required."
        case "extra_forbidden":
            return f"{field} is not a field of this call. Leave it out."
        case "model_type":
            return f"{field}: Input should be an object."
    return f"{field}: {problem['msg']}."
