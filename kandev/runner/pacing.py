"""Spaces out the writes of a message that keeps changing. The database rewrites the whole row each time."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

MIN_PAUSE_SECONDS = 0.1
FAST_BYTES_PER_SECOND = 2_000_000
SLOW_BYTES_PER_SECOND = 8000
SHORT_TEXT = 16_000  # rewriting this much costs less than the commit does
TEXT_BYTES_PER_SECOND = 128_000

Pause = Callable[[int, float], float]


def growing_pause(size: int, age: float) -> float:
    """The pause for a row that is replaced. It grows with the row's age, so a large row is written only a few times."""
    longest = max(1, size / SLOW_BYTES_PER_SECOND)
    return max(MIN_PAUSE_SECONDS, size / FAST_BYTES_PER_SECOND, min(age / 4, longest))


def text_pause(size: int, age: float) -> float:
    """The pause for text, which a person reads as it arrives."""
    return 0 if size <= SHORT_TEXT else size / TEXT_BYTES_PER_SECOND


@dataclass(eq=False)
class Pace:
    """When one row may next be written."""

    pause: Pause = growing_pause
    size: int = 0
    first_at: float | None = None
    next_at: float = 0


class Pacer:
    def __init__(self) -> None:
        self._waiting: dict[Pace, tuple[Callable[[], None], asyncio.TimerHandle]] = {}

    def write(self, pace: Pace, write: Callable[[], None], *, now: bool = False) -> None:
        """Run the write once the row's pause is over. It replaces a write of that row that is still waiting."""
        loop = asyncio.get_running_loop()
        if waiting := self._waiting.get(pace):
            self._waiting[pace] = (write, waiting[1])
        elif not now and loop.time() < pace.next_at:
            self._waiting[pace] = (write, loop.call_at(pace.next_at, self._run_waiting, pace))
        else:
            _run(pace, write)
        if waiting and now:
            self._run_waiting(pace)

    def flush(self) -> None:
        while self._waiting:
            self._run_waiting(next(iter(self._waiting)))

    def _run_waiting(self, pace: Pace) -> None:
        write, timer = self._waiting.pop(pace)
        timer.cancel()
        _run(pace, write)


def _run(pace: Pace, write: Callable[[], None]) -> None:
    now = asyncio.get_running_loop().time()
    if pace.first_at is None:
        pace.first_at = now
    pace.next_at = now + pace.pause(pace.size, now - pace.first_at)
    write()
