"""What each agent adds to the protocol. An agent can have any name, so its dialect is detected from its frames."""

from typing import Protocol

from kandev.acp.dialects import claude, codex, cursor, gemini, opencode
from kandev.acp.events import Subagent, ToolCall
from kandev.acp.values import Json


class Dialect(Protocol):
    """Detects and reads one agent's subagent calls. `call` already has `update` applied."""

    def is_subagent(self, call: ToolCall, update: Json) -> bool: ...

    def details(self, call: ToolCall, update: Json) -> Subagent: ...


DIALECTS: tuple[Dialect, ...] = (cursor, claude, opencode, codex, gemini)


def amended(call: ToolCall, update: Json) -> ToolCall:
    """Return the call with the data that agents report outside the protocol's own fields."""
    call = claude.without_fences(call, update)
    return gemini.with_command(codex.with_output(codex.with_plan(claude.with_plan(call, update)), update))
