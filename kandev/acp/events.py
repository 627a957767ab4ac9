"""What an agent tells us, as plain values. Every string is safe to store."""

from dataclasses import dataclass, field
from typing import Any, Literal

from kandev.acp.offers import Offers


@dataclass(frozen=True)
class Text:
    kind: Literal["agent", "thought"]
    text: str
    message_id: str = ""


@dataclass(frozen=True)
class Diff:
    path: str
    old: str | None
    new: str


@dataclass(frozen=True)
class ToolCall:
    """The whole state of a call so far. Agents reuse an `id` in later turns; a `key` is never reused."""

    key: str
    id: str
    title: str = ""
    kind: str = "other"
    status: str = "pending"
    input: dict[str, Any] = field(default_factory=dict)
    output: str = ""
    diffs: tuple[Diff, ...] = ()
    locations: tuple[str, ...] = ()

    @property
    def finished(self) -> bool:
        return self.status in ("completed", "failed")


@dataclass(frozen=True)
class PlanEntry:
    content: str
    status: str


@dataclass(frozen=True)
class Plan:
    entries: tuple[PlanEntry, ...]


@dataclass(frozen=True)
class Usage:
    """Tokens in the context window, its size, and the cost of the whole session so far."""

    used: int
    size: int
    cost_usd: float | None


@dataclass(frozen=True)
class OffersChanged:
    """The agent changed its model, mode or options on its own."""

    offers: Offers


@dataclass(frozen=True)
class Exited:
    """The process ended by itself."""

    message: str


Event = Text | ToolCall | Plan | Usage | OffersChanged | Exited


@dataclass(frozen=True)
class Option:
    id: str
    name: str
    kind: str


@dataclass(frozen=True)
class PermissionRequest:
    call: ToolCall
    options: tuple[Option, ...]


@dataclass(frozen=True)
class TurnResult:
    stop_reason: str
    input_tokens: int | None = None
    output_tokens: int | None = None
    models_used: tuple[str, ...] = ()
