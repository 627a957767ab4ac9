"""What an agent tells us, as plain values. Every string is safe to store."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from kandev.acp.capabilities import Capabilities, Choice
from kandev.acp.values import MAX_NAME, MAX_SENTENCE

MAX_SUBAGENT_PROMPT = 200_000


@dataclass(frozen=True)
class Text:
    kind: Literal["agent", "thought"]
    text: str
    message_id: str = ""
    thread: str = ""  # the key of the subagent's call, if this is a subagent's text


@dataclass(frozen=True)
class Image:
    """An image in the agent's message. `content` is empty if it was too large or could not be decoded."""

    content: bytes = field(repr=False)
    thread: str = ""


@dataclass(frozen=True)
class Diff:
    path: str
    old: str | None
    new: str


@dataclass(frozen=True)
class Subagent:
    """A subagent's details, only as the agent reported them: an unknown model stays empty."""

    description: str = ""
    prompt: str = ""
    subagent_type: str = ""
    model: str = ""
    agent_id: str = ""
    duration_ms: int | None = None
    is_async: bool = False

    def filled(self, later: "Subagent") -> "Subagent":
        """Return a copy updated with the non-empty values of `later`."""
        news = {name: value for name, value in vars(later).items() if value and not str(value).isspace()}
        if self.duration_ms is None:
            news["duration_ms"] = later.duration_ms
        longest = {"prompt": MAX_SUBAGENT_PROMPT, "description": MAX_SENTENCE}
        news |= {name: value[: longest.get(name, MAX_NAME)] for name, value in news.items() if isinstance(value, str)}
        return replace(self, **news)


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
    subagent: Subagent | None = None
    thread: str = ""  # the key of the subagent's call, if a subagent made this one
    plan: str | None = None  # Markdown, if the call asks to leave plan mode and build it
    images: tuple[bytes, ...] = field(default=(), repr=False)  # in its result, each as in `Image`
    largest_update: int = field(default=0, compare=False)

    @property
    def size(self) -> int:
        """Roughly how many bytes it takes."""
        return max(self.largest_update, len(self.output))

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
class CapabilitiesChanged:
    """The agent changed its model, mode or options on its own."""

    capabilities: Capabilities


@dataclass(frozen=True)
class Exited:
    """The process ended by itself."""

    message: str


@dataclass(frozen=True)
class Commands:
    """The agent's slash commands. An id is the name without its slash."""

    commands: tuple[Choice, ...]


Event = Text | Image | ToolCall | Plan | Usage | CapabilitiesChanged | Commands | Exited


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
class Question:
    id: str
    prompt: str
    options: tuple[Choice, ...]
    multiple: bool


@dataclass(frozen=True)
class QuestionRequest:
    title: str
    questions: tuple[Question, ...]


@dataclass(frozen=True)
class PlanRequest:
    title: str
    overview: str
    plan: str


@dataclass(frozen=True)
class Reply:
    """A person's reply: `answered` or `skipped` for questions, `accepted` or `rejected` for a plan, or `cancelled`."""

    outcome: str
    selected: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # option ids by question id


@dataclass(frozen=True)
class TurnResult:
    stop_reason: str
    input_tokens: int | None = None
    output_tokens: int | None = None
    models_used: tuple[str, ...] = ()
    answered_by: tuple[str, ...] = ()  # the same without the models of titles and subagents, where the agent tells
