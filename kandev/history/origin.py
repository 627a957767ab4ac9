"""Who is writing, and through which source. What Kandev sets up by itself has no origin, and is not recorded."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any

from django.http import HttpRequest, HttpResponse

from kandev.history.models import Entry, Source

View = Callable[[HttpRequest], HttpResponse]

SOURCES = {"api": Source.API, "admin": Source.ADMIN}


@dataclass(frozen=True)
class Origin:
    source: Source
    user_name: Callable[[], str]  # asked at the write: the API knows its caller only inside the view
    undoes: Entry | None = None
    # Creation entries by workflow id. Steps that are added in the same request become part of that entry.
    new_workflows: dict[str, Entry] = field(default_factory=dict)


current: ContextVar[Origin | None] = ContextVar("origin", default=None)


@contextmanager
def acting(origin: Origin | None) -> Iterator[None]:
    token = current.set(origin)
    try:
        yield
    finally:
        current.reset(token)


@contextmanager
def amended(**changes: Any) -> Iterator[None]:
    """Temporarily change the current origin's `source`, `undoes` or `user_name`."""
    origin = current.get()
    with acting(origin and replace(origin, **changes)):
        yield


def note_origin(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        source = SOURCES.get(request.path.split("/")[1], Source.PAGE)
        with acting(Origin(source, lambda: str(getattr(request, "auth", request.user)))):
            return get_response(request)

    return middleware
