"""Fans events out to the listeners of this process."""

import asyncio
import time
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from typing import Any


@dataclass(frozen=True)
class Event:
    """A notice to reload something. It is for one user, a workspace's members, or by default everyone signed in."""

    name: str
    data: dict[str, Any]
    user_id: int | None = None
    workspace_id: str | None = None

    @property
    def removes(self) -> bool:
        """Whether something that a page shows may be deleted or forbidden now."""
        return self.name.endswith(".deleted") or self.name in ("user.access.updated", "stale")


Listener = Callable[[Event], None]

_listeners: dict[Listener, asyncio.AbstractEventLoop] = {}
_watched: list[Container[str] | None] = []
_positions = count(time.time_ns())
_position = _last_removal = next(_positions)


def position() -> int:
    """Return a number that changes with every event, and with every start of the process."""
    return _position


def last_removal() -> int:
    """Return the position of the last event that removed something."""
    return _last_removal


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Call `listener` on the running loop with each event."""
    _listeners[listener] = asyncio.get_running_loop()
    try:
        yield
    finally:
        del _listeners[listener]


@contextmanager
def watching(task_ids: Container[str] | None) -> Iterator[None]:
    """Register that someone watches the output of these tasks' agents, or of all agents if None."""
    _watched.append(task_ids)
    try:
        yield
    finally:
        _watched.remove(task_ids)


def is_watched(task_id: str) -> bool:
    return any(task_ids is None or task_id in task_ids for task_ids in _watched)


def deliver(*events: Event) -> None:
    """Hand events to every listener. Safe from any thread, and wakes each loop once."""
    global _position, _last_removal
    _position = next(_positions)
    if any(event.removes for event in events):
        _last_removal = _position
    for loop in set(_listeners.copy().values()):
        loop.call_soon_threadsafe(_fan_out, loop, events)


def _fan_out(loop: asyncio.AbstractEventLoop, events: tuple[Event, ...]) -> None:
    for listener, home in _listeners.copy().items():
        if home is loop:
            for event in events:
                listener(event)
