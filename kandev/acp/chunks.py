"""Joins the chunks of text that an agent sent one after another."""

from collections.abc import Iterable
from contextlib import suppress

from kandev.acp.values import Json, fields

KINDS = ("agent_message_chunk", "agent_thought_chunk")


def is_chunk(frame: Json) -> bool:
    update = fields(fields(frame.get("params")).get("update"))
    return update.get("sessionUpdate") in KINDS and isinstance(fields(update.get("content")).get("text"), str)


def joined(frames: Iterable[Json]) -> list[Json]:
    """Merge adjacent frames that differ only in their text. The frames are changed in place."""
    runs: list[tuple[Json, list[str]]] = []
    for frame in frames:
        texts = [_content(frame).pop("text")] if is_chunk(frame) else []
        with suppress(RecursionError):
            if texts and runs and runs[-1][1] and runs[-1][0] == frame:
                runs[-1][1].extend(texts)
                continue
        runs.append((frame, texts))
    for frame, texts in runs:
        if texts:
            _content(frame)["text"] = "".join(texts)
    return [frame for frame, _ in runs]


def _content(frame: Json) -> Json:
    return fields(frame["params"]["update"]["content"])
