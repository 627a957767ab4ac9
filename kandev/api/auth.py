"""API authentication. Only tokens are accepted, since a browser also sends its cookie for another site's page."""

from typing import Any, TypeVar

from django.db.models import Model
from django.http import HttpRequest
from ninja.security import HttpBearer

from kandev.accounts.credentials import user_for_token
from kandev.accounts.models import User
from kandev.core.records import find

M = TypeVar("M", bound=Model)


class Request(HttpRequest):
    auth: User


class Token(HttpBearer):
    openapi_description = "An API token. “kandev token” prints a new one."

    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        return user_for_token(token.strip())


def visible(request: Request, model: type[M], pk: str) -> M:
    """The record, if it is in one of the caller's workspaces. Any other is not found, as if it did not exist."""
    records: Any = model._default_manager
    return find(records.visible_to(request.auth), pk)  # type: ignore[no-any-return]
