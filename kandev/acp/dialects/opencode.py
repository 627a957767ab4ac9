"""OpenCode announces a subagent with the title `task`, and names its model and session when it has finished."""

import re

from kandev.acp.events import Subagent, ToolCall
from kandev.acp.values import Json, fields, text

NAME = "OpenCode"
WRAPPED_RESULT = re.compile(r"<task [^>]*>\s*<task_result>(.*)</task_result>\s*</task>", re.DOTALL)


def is_subagent(call: ToolCall, update: Json) -> bool:
    # A command or a file may be called `task` too.
    return call.title == "task" and call.kind in ("think", "other")


def details(call: ToolCall, update: Json) -> Subagent:
    metadata = fields(fields(update.get("rawOutput")).get("metadata"))
    provider, model = (text(fields(metadata.get("model")).get(name)) for name in ("providerID", "modelID"))
    return Subagent(
        description=text(call.input.get("description")),
        prompt=text(call.input.get("prompt")),
        subagent_type=text(call.input.get("subagent_type")),
        model=f"{provider}/{model}" if provider and model else model,
        agent_id=text(metadata.get("sessionId")),
    )


def unwrapped(result: str) -> str:
    return wrapped[1].strip() if (wrapped := WRAPPED_RESULT.fullmatch(result)) else result
