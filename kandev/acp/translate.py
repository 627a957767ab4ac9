"""Turns an agent's updates, requests and results into events."""

import json
from dataclasses import replace
from uuid import uuid4

from kandev.acp.events import (
    Commands,
    Diff,
    Event,
    Option,
    PermissionRequest,
    Plan,
    PlanEntry,
    Text,
    ToolCall,
    TurnResult,
    Usage,
)
from kandev.acp.offers import Choice
from kandev.acp.values import Json, amount, count, fields, objects, text

REMEMBERED_CALLS = 200
STATUSES = ("pending", "in_progress", "completed", "failed")


class Translator:
    """Remembers the recent tool calls of one session, since an update holds only what changed."""

    def __init__(self) -> None:
        self._turn = 0
        self._calls: dict[str, tuple[int, ToolCall]] = {}

    def begin_turn(self) -> None:
        self._turn += 1

    def event(self, update: Json) -> Event | None:
        match update.get("sessionUpdate"):
            case "agent_message_chunk" | "agent_thought_chunk" as name:
                words = _content_text(update.get("content"))
                message_id = text(update.get("messageId"))
                return (
                    Text("agent" if name == "agent_message_chunk" else "thought", words, message_id) if words else None
                )
            case "tool_call" | "tool_call_update" as name if text(update.get("toolCallId")):
                return self._merge(update, announced=name == "tool_call")
            case "plan":
                entries = objects(update.get("entries"))
                return Plan(
                    tuple(PlanEntry(text(e.get("content")), text(e.get("status")) or "pending") for e in entries)
                )
            case "usage_update":
                cost = fields(update.get("cost"))
                cost_usd = amount(cost.get("amount")) if cost.get("currency") == "USD" else None
                return Usage(count(update.get("used")) or 0, count(update.get("size")) or 0, cost_usd)
        return None

    def permission(self, params: Json) -> PermissionRequest:
        options = tuple(
            Option(item["optionId"], text(item.get("name")) or item["optionId"], text(item.get("kind")))
            for item in objects(params.get("options"))
            if text(item.get("optionId"))
        )
        call = fields(params.get("toolCall")) | {"status": "pending"}
        return PermissionRequest(self._merge(call, announced=False), options)

    def _merge(self, update: Json, *, announced: bool) -> ToolCall:
        call_id = text(update.get("toolCallId")) or uuid4().hex
        turn, call = self._calls.pop(call_id, (self._turn, None))
        # Background work updates the calls of earlier turns, but only a new call is announced or starts over.
        starts_over = call and call.finished and update.get("status") in ("pending", "in_progress")
        if call is None or (turn != self._turn and (announced or starts_over)):
            turn, call = self._turn, ToolCall(key=uuid4().hex, id=call_id)
        call = _updated(call, update)
        self._calls[call_id] = (turn, call)
        if len(self._calls) > REMEMBERED_CALLS:
            del self._calls[next(iter(self._calls))]
        return call


def commands(update: Json) -> Commands:
    named = ((text(item.get("name")).removeprefix("/"), item) for item in objects(update.get("availableCommands")))
    return Commands(tuple(Choice(name, name, text(item.get("description"))) for name, item in named if name))


def turn_result(result: Json) -> TurnResult:
    usage = fields(result.get("usage"))
    quota = fields(fields(result.get("_meta")).get("quota"))
    models = (text(item.get("model")) for item in objects(quota.get("model_usage")))
    return TurnResult(
        stop_reason=text(result.get("stopReason")) or "end_turn",
        input_tokens=count(usage.get("inputTokens")),
        output_tokens=count(usage.get("outputTokens")),
        models_used=tuple(dict.fromkeys(filter(None, models))),
    )


def _updated(call: ToolCall, update: Json) -> ToolCall:
    content = objects(update.get("content"))
    diffs = tuple(_diff(item) for item in content if item.get("type") == "diff")
    output = "\n".join(filter(None, (_content_text(item.get("content")) for item in content)))
    locations = tuple(filter(None, (text(item.get("path")) for item in objects(update.get("locations")))))
    return replace(
        call,
        title=text(update.get("title")) or call.title,
        kind=text(update.get("kind")) or call.kind,
        status=update["status"] if update.get("status") in STATUSES else call.status,
        input=fields(update.get("rawInput")) or call.input,
        output=output or _raw_text(update.get("rawOutput")) or call.output,
        diffs=diffs or call.diffs,
        locations=locations or call.locations,
    )


def _diff(item: Json) -> Diff:
    old = item.get("oldText")
    return Diff(text(item.get("path")), old if isinstance(old, str) else None, text(item.get("newText")))


def _content_text(content: object) -> str:
    block = fields(content)
    return text(block.get("text")) or text(fields(block.get("resource")).get("text")) or text(block.get("uri"))


def _raw_text(output: object) -> str:
    return json.dumps(output, indent=2, ensure_ascii=False) if output and not isinstance(output, str) else text(output)
