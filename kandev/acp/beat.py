"""When an agent that streams is read next. On a common beat, many chunks cost one event and one write."""

BEAT_SECONDS = 0.05
UNWATCHED_PER_BEAT = 10
MOST_BEATS = 10


class Beat:
    """An agent that someone watches is read on every beat. Where there are many others, they take turns."""

    def __init__(self) -> None:
        self._last_turn = 0

    def pause(self, now: float, *, watched: bool) -> float:
        beat = int(now / BEAT_SECONDS) + 1
        if not watched:
            first, last = beat * UNWATCHED_PER_BEAT, (beat + MOST_BEATS - 1) * UNWATCHED_PER_BEAT
            self._last_turn = min(max(self._last_turn + 1, first), last)
            beat = self._last_turn // UNWATCHED_PER_BEAT
        return beat * BEAT_SECONDS - now
