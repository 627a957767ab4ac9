"""A tool call's command, diffs and output, cut to what a page can show."""

import json
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import unified_diff
from typing import Any

SHOWN_CHARACTERS = 20_000
SHOWN_OUTPUT, SHOWN_OUTPUT_LINES = 3000, 40
SHOWN_LINES = 400
# Comparing lines takes quadratic time at worst, so a larger change is shown as old lines, then new ones.
COMPARED_LINES = 2000
IN_THE_DIFF = ("path", "filepath", "content", "diff", "patchtext", "oldstring", "newstring")
MARKS = {"+": "added", "-": "removed", "@": "hunk"}


@dataclass(frozen=True)
class FileDiff:
    path: str
    lines: list[tuple[str, str]]


@dataclass(frozen=True)
class CallDetail:
    command: str
    arguments: str
    diffs: list[FileDiff]
    output: str
    cut: bool


def call_detail(detail: dict[str, Any], *, whole: bool = False) -> CallDetail:
    given = dict(detail.get("input") or {})
    command = given.pop("command", "") or detail.get("title", "")
    command = shlex.join(map(str, command)) if isinstance(command, list) else str(command)
    diffs = [FileDiff(diff["path"], _diff_lines(diff["old"] or "", diff["new"])) for diff in detail.get("diffs", [])]
    if diffs:
        given = {key: value for key, value in given.items() if key.lower().replace("_", "") not in IN_THE_DIFF}
    texts = [
        command,
        json.dumps(given, indent=2, ensure_ascii=False) if given else "",
        detail.get("output", ""),
    ]
    short_texts = texts if whole else [*(text[:SHOWN_CHARACTERS] for text in texts[:2]), _end_of(texts[2])]
    short_diffs = diffs if whole else _first_lines(diffs)
    command, arguments, output = short_texts
    return CallDetail(command, arguments, short_diffs, output, cut=(short_texts, short_diffs) != (texts, diffs))


def _end_of(output: str) -> str:
    """The end is where a command says how it went."""
    end = "".join(output[-SHOWN_OUTPUT:].splitlines(keepends=True)[-SHOWN_OUTPUT_LINES:])
    return end if end == output else f"⋯\n{end}"


def _diff_lines(old: str, new: str) -> list[tuple[str, str]]:
    before, after = old.splitlines(), new.splitlines()
    if before == after:
        return [("hunk", "Only line endings change." if old != new else "No text changes.")]
    start = shared_start(before, after)
    end = shared_start(before[start:][::-1], after[start:][::-1])
    start, end = max(start - 3, 0), max(end - 3, 0)
    before, after = before[start : len(before) - end], after[start : len(after) - end]
    if max(len(before), len(after)) > COMPARED_LINES:
        lines = [*(f"-{line}" for line in before), *(f"+{line}" for line in after)]
    else:
        lines = list(unified_diff(before, after, lineterm=""))[3:]
    return [(MARKS.get(line[0], ""), "⋯" if line[0] == "@" else line) for line in lines]


def shared_start(one: Sequence[str], other: Sequence[str]) -> int:
    """How many lines, or characters, the two begin with in common."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (left, right) in pairs if left != right), min(len(one), len(other)))


def _first_lines(diffs: list[FileDiff]) -> list[FileDiff]:
    shown: list[FileDiff] = []
    room = SHOWN_LINES
    for diff in diffs:
        if room > 0:
            shown.append(FileDiff(diff.path, [(mark, line[:500]) for mark, line in diff.lines[:room]]))
            room -= len(diff.lines) + 1
    return shown
