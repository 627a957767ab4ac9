"""Codex reports a subagent in the input of `spawnAgent`, and streams a command's output in `_meta`."""

import re
from dataclasses import replace

from kandev.acp.content import block_text, images
from kandev.acp.error_text import READ_CHARACTERS
from kandev.acp.events import Subagent, ToolCall
from kandev.acp.values import Json, count, fields, objects, text

# The whole call is stored again with each piece of output, so only the end of a long one is kept.
KEPT_OUTPUT = 200_000
LEFT_OUT = "[Earlier output is left out.]\n"
REROUTED = re.compile(r"Model rerouted from \S{1,300} to (\S{1,300}) \(")


def is_subagent(call: ToolCall, update: Json) -> bool:
    return call.title == "spawnAgent" and call.kind == "other"


def details(call: ToolCall, update: Json) -> Subagent:
    threads = call.input.get("receiverThreadIds")
    thread = text(threads[0]) if isinstance(threads, list) and threads else ""
    state = fields(fields(call.input.get("agentsStates")).get(thread)).get("status")
    return Subagent(
        prompt=text(call.input.get("prompt")),
        model=text(call.input.get("model")),
        agent_id=thread,
        is_async=call.status == "completed" and state in ("pendingInit", "running"),
    )


def with_output(call: ToolCall, update: Json) -> ToolCall:
    if call.kind == "execute" and call.input.keys() == {"server", "tool", "arguments"}:
        call = replace(call, kind="other")  # an MCP call, which must not pass for a shell command
    if blocks := objects(fields(fields(update.get("rawOutput")).get("result")).get("content")):
        output, pictures = "\n".join(map(block_text, blocks)).strip(), images(blocks)
        return replace(call, output=output if pictures else output or call.output, images=pictures or call.images)
    meta = fields(update.get("_meta"))
    more = text(fields(meta.get("terminal_output") or meta.get("terminal_output_delta")).get("data"))
    if code := count(fields(meta.get("terminal_exit")).get("exit_code")):
        more += f"\n[Exit code {code}]"
    if not more:
        return call
    output = call.output + more
    return replace(call, output=output if len(output) <= KEPT_OUTPUT else LEFT_OUT + output[-KEPT_OUTPUT:])


def with_plan(call: ToolCall) -> ToolCall:
    return replace(call, plan=text(call.input.get("plan"))) if call.id.startswith("plan-review:") else call


def rerouted_to(update: Json) -> str:
    """Return the model that OpenAI's server has put in place of the chosen one. Codex says so only in a thought."""
    is_notice = update.get("sessionUpdate") == "agent_thought_chunk" and not update.get("messageId")
    found = REROUTED.match(block_text(update.get("content"))) if is_notice else None
    return found[1] if found else ""


class Failure:
    """Detects a failed Codex turn. After an API error, Codex ends the turn normally with the error as its reply.

    Only its thread's status shows the failure. Codex also has typed failures, but only for clients that claim to be
    JetBrains Air, to which it and Claude Code report every tool call in another form.
    """

    def __init__(self) -> None:
        self.said: str | None = None

    def takes(self, update: Json) -> bool:
        """Whether the update is the error's text, and so not the agent's answer."""
        if status := fields(fields(fields(update.get("_meta")).get("codex")).get("threadStatus")):
            self.said = (self.said or "") if status.get("type") == "systemError" else None
        if self.said is None or update.get("sessionUpdate") != "agent_message_chunk" or update.get("messageId"):
            return False
        self.said = (self.said + block_text(update.get("content")))[:READ_CHARACTERS]
        return True
