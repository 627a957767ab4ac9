"""Reads the protocol's own fields of a tool call, and its blocks of content."""

import json
from dataclasses import replace

from kandev.acp.events import Diff, ToolCall
from kandev.acp.values import Json, fields, objects, text

STATUSES = ("pending", "in_progress", "completed", "failed")


def updated(call: ToolCall, update: Json) -> ToolCall:
    diffs = tuple(_diff(item) for item in objects(update.get("content")) if item.get("type") == "diff")
    locations = tuple(filter(None, (text(item.get("path")) for item in objects(update.get("locations")))))
    return replace(
        call,
        title=text(update.get("title")) or call.title,
        kind=text(update.get("kind")) or call.kind,
        status=update["status"] if update.get("status") in STATUSES else call.status,
        input=fields(update.get("rawInput")) or call.input,
        output=output_text(update) or _as_json(update.get("rawOutput")) or call.output,
        diffs=diffs or call.diffs,
        locations=locations or call.locations,
    )


def output_text(update: Json) -> str:
    """The output that is meant for a reader, as opposed to a program."""
    blocks = (block_text(item.get("content")) for item in objects(update.get("content")))
    raw = update.get("rawOutput")
    return "\n".join(filter(None, blocks)) or text(raw) or text(fields(raw).get("error"))


def block_text(content: object) -> str:
    block = fields(content)
    return text(block.get("text")) or text(fields(block.get("resource")).get("text")) or text(block.get("uri"))


def _diff(item: Json) -> Diff:
    old = item.get("oldText")
    return Diff(text(item.get("path")), old if isinstance(old, str) else None, text(item.get("newText")))


def _as_json(output: object) -> str:
    return json.dumps(output, indent=2, ensure_ascii=False) if output else ""
