"""Schedules reads of streaming agents. With a shared poll interval, many chunks cost one event and one write."""

POLL_SECONDS = 0.05
UNWATCHED_PER_POLL = 10
MAX_INTERVALS = 10


class Poller:
    """Reads a watched agent in every interval. Unwatched agents take turns when there are many."""

    def __init__(self) -> None:
        self._last_turn = 0

    def pause(self, now: float, *, watched: bool) -> float:
        interval = int(now / POLL_SECONDS) + 1
        if not watched:
            first, last = interval * UNWATCHED_PER_POLL, (interval + MAX_INTERVALS - 1) * UNWATCHED_PER_POLL
            self._last_turn = min(max(self._last_turn + 1, first), last)
            interval = self._last_turn // UNWATCHED_PER_POLL
        return interval * POLL_SECONDS - now
