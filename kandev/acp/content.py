"""Reads the protocol's own fields of a tool call, and its blocks of content."""

import json
from base64 import b64decode
from collections.abc import Iterable
from dataclasses import replace

from kandev.acp.events import Diff, ToolCall
from kandev.acp.values import MAX_NAME, Json, fields, objects, size_of, text

STATUSES = ("pending", "in_progress", "completed", "failed")
MAX_IMAGES = 8
MAX_IMAGE_BYTES = 5 * 2**20


def updated(call: ToolCall, update: Json) -> ToolCall:
    diffs = tuple(_diff(item) for item in objects(update.get("content")) if item.get("type") == "diff")
    locations = tuple(filter(None, (text(item.get("path")) for item in objects(update.get("locations")))))
    pictures = images(item.get("content") for item in objects(update.get("content")))
    # Where there are images, the raw output repeats them in base64.
    raw = "" if pictures or call.images else update.get("rawOutput")
    return replace(
        call,
        title=text(update.get("title")) or call.title,
        kind=text(update.get("kind"), MAX_NAME) or call.kind,
        status=update["status"] if update.get("status") in STATUSES else call.status,
        input=fields(update.get("rawInput")) or call.input,
        output=output_text(update) or _as_json(raw) or call.output,
        diffs=diffs or call.diffs,
        locations=locations or call.locations,
        images=pictures or call.images,
        largest_update=max(call.largest_update, size_of(update)),
    )


def output_text(update: Json) -> str:
    """The output that is meant for a reader, as opposed to a program."""
    blocks = (block_text(item.get("content")) for item in objects(update.get("content")))
    raw = update.get("rawOutput")
    return "\n".join(filter(None, blocks)) or text(raw) or text(fields(raw).get("error"))


def block_text(content: object) -> str:
    block = fields(content)
    resource = fields(block.get("resource"))
    if _encoded_image(block):
        return ""
    if block.get("type") == "audio":
        return "[Audio, which Kandev cannot play.]"
    return text(block.get("text")) or text(resource.get("text")) or text(block.get("uri")) or text(resource.get("uri"))


def images(blocks: Iterable[object]) -> tuple[bytes, ...]:
    """Return the images among blocks of content. One that cannot be kept is empty, and so is one for all the rest."""
    encoded = [data for block in blocks if (data := _encoded_image(fields(block)))]
    return (*map(_decoded, encoded[:MAX_IMAGES]), *([b""] if encoded[MAX_IMAGES:] else []))


def _encoded_image(block: Json) -> str:
    resource = fields(block.get("resource"))
    if text(resource.get("mimeType")).startswith("image/"):
        return text(resource.get("blob"))
    return text(block.get("data")) if block.get("type") == "image" else ""


def _decoded(data: str) -> bytes:
    try:
        return b64decode(data) if len(data) <= 2 * MAX_IMAGE_BYTES else b""
    except ValueError:
        return b""


def _diff(item: Json) -> Diff:
    old = item.get("oldText")
    return Diff(text(item.get("path")), old if isinstance(old, str) else None, text(item.get("newText")))


def _as_json(output: object) -> str:
    return json.dumps(output, indent=2, ensure_ascii=False) if output else ""
