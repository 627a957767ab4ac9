"""How many requests one address may send."""

from dataclasses import dataclass, field

MAX_ADDRESSES = 10_000
BURST_SECONDS = 10


@dataclass
class RateLimit:
    """A steady rate, with ten seconds' worth to spare for a burst."""

    per_second: float
    _paid_until: dict[str, float] = field(default_factory=dict)

    def allows(self, address: str, now: float) -> bool:
        paid_until = max(self._paid_until.pop(address, now), now)
        allowed = paid_until - now < BURST_SECONDS
        self._paid_until[address] = paid_until + allowed / self.per_second
        if len(self._paid_until) > MAX_ADDRESSES:
            del self._paid_until[next(iter(self._paid_until))]
        return allowed
