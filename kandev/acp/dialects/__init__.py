"""What each agent adds to the protocol. Any agent can be added under any name, so its frames tell its dialect."""

from typing import Protocol

from kandev.acp.dialects import claude, codex, cursor, gemini, opencode
from kandev.acp.events import Subagent, ToolCall
from kandev.acp.values import Json


class Dialect(Protocol):
    """`call` is the state of the call with `update` already applied."""

    def is_subagent(self, call: ToolCall, update: Json) -> bool: ...

    def details(self, call: ToolCall, update: Json) -> Subagent: ...


DIALECTS: tuple[Dialect, ...] = (cursor, claude, opencode, codex, gemini)


def amended(call: ToolCall, update: Json) -> ToolCall:
    """The call with what agents report outside the protocol's own fields."""
    return gemini.with_command(codex.with_output(claude.with_plan(call, update), update))
