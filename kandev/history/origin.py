"""Who is writing, and through which door. What Kandev sets up by itself has no origin, and is not recorded."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any

from django.http import HttpRequest, HttpResponse

from kandev.history.models import Door, Entry

View = Callable[[HttpRequest], HttpResponse]

DOORS = {"api": Door.API, "admin": Door.ADMIN}


@dataclass(frozen=True)
class Origin:
    door: Door
    user_name: Callable[[], str]  # asked at the write: the API knows its caller only inside the view
    undoes: Entry | None = None
    # By the workflow's id. The steps that it gets in the same act are part of this entry.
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
    """The same person goes on, with another `door` or with what their write `undoes`."""
    origin = current.get()
    with acting(origin and replace(origin, **changes)):
        yield


def note_origin(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        door = DOORS.get(request.path.split("/")[1], Door.PAGE)
        with acting(Origin(door, lambda: str(getattr(request, "auth", request.user)))):
            return get_response(request)

    return middleware
