"""Gemini CLI sends no input. A call's id begins with the name of its tool, and its title has the rest."""

import re
from dataclasses import replace

from kandev.acp.events import Subagent, ToolCall
from kandev.acp.values import Json

DELEGATING = re.compile(r"Delegating to agent '(.+)'")


def is_subagent(call: ToolCall, update: Json) -> bool:
    return call.id.startswith("invoke_agent_")


def details(call: ToolCall, update: Json) -> Subagent:
    named = DELEGATING.fullmatch(call.title)
    return Subagent(description=call.title, subagent_type=named[1] if named else "")


def with_command(call: ToolCall) -> ToolCall:
    if call.id.startswith("run_shell_command_") and call.title and not call.input:
        return replace(call, input={"command": call.title})
    return call
