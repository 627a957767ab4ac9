"""Claude Code names its tool in `_meta`, and marks all that a subagent does with the id of the call that began it."""

from dataclasses import replace
from string import ascii_lowercase

from kandev.acp.content import block_text
from kandev.acp.events import Subagent, ToolCall
from kandev.acp.values import MAX_NAME, Json, count, fields, objects, text


def is_subagent(call: ToolCall, update: Json) -> bool:
    return _meta(update).get("toolName") in ("Agent", "Task")


def details(call: ToolCall, update: Json) -> Subagent:
    response = fields(_meta(update).get("toolResponse"))
    return Subagent(
        description=text(call.input.get("description")),
        prompt=text(call.input.get("prompt")),
        subagent_type=text(response.get("agentType")) or text(fields(update.get("rawInput")).get("subagent_type")),
        model=text(response.get("resolvedModel")),
        agent_id=text(response.get("agentId")),
        duration_ms=count(response.get("totalDurationMs")),
        is_async=response.get("isAsync") is True,
    )


def with_plan(call: ToolCall, update: Json) -> ToolCall:
    leaves_plan_mode = "ExitPlanMode" in (update.get("name"), _meta(update).get("toolName"))
    return replace(call, plan=text(call.input.get("plan"))) if leaves_plan_mode else call


def without_fences(call: ToolCall, update: Json) -> ToolCall:
    """Claude Code wraps a tool's output in a Markdown fence. A subagent's answer is Markdown of its own."""
    blocks = [block for item in objects(update.get("content")) if (block := block_text(item.get("content")))]
    if not (blocks and _meta(update)) or (is_subagent(call, update) and call.status != "failed"):
        return call
    return replace(call, output="\n".join(map(_unfenced, blocks)))


def _unfenced(block: str) -> str:
    first, _, rest = block.partition("\n")
    inside, _, last = rest.removesuffix("\n").rpartition("\n")
    return inside if last.startswith("```") and first.rstrip(ascii_lowercase) == last else block


def answering_model(update: Json) -> str:
    """Return the model of the main conversation's latest answer. A report on limits repeats an earlier turn's."""
    meta = fields(update.get("_meta"))
    return "" if "_claude/rateLimit" in meta else text(meta.get("_claude/model"), MAX_NAME)


def parent_id(update: Json) -> str:
    return text(_meta(update).get("parentToolUseId"))


def _meta(update: Json) -> Json:
    return fields(fields(update.get("_meta")).get("claudeCode"))
