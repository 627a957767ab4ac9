"""A tool call's command, diffs and output, cut to what a page can show."""

import json
import shlex
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import Match, SequenceMatcher
from typing import Any

from kandev.sessions.models import Message
from kandev.web import budget, terminal

SHOWN_CHARACTERS = 20_000
SHOWN_OUTPUT, SHOWN_OUTPUT_LINES = 3000, 40
SHOWN_LINES = 400
SHOWN_SENTENCE = 1000
# Comparing lines takes cubic time at worst, so a larger or slower change is shown as old lines, then new ones.
COMPARED_LINES = 2000
IN_THE_DIFF = ("path", "filepath", "content", "diff", "patchtext", "oldstring", "newstring")


@dataclass(frozen=True)
class FileDiff:
    path: str
    lines: list[tuple[str, str]]


@dataclass(frozen=True)
class CallDetail:
    purpose: str
    command: str
    folder: str
    arguments: str
    diffs: list[FileDiff]
    other_files: list[str]
    output: str
    cut: bool


def call_detail(message: Message, *, whole: bool = False) -> CallDetail:
    """Build a call's detail without repetition.

    An argument is omitted only if it is shown elsewhere or has no effect.
    """
    detail, given = message.detail, dict(message.detail.get("input") or {})
    purpose = folder = ""
    if message.data.get("kind") == "execute":
        purpose, folder = _take(given, "description"), _take(given, "workdir") or _take(given, "cwd")
    command = given.pop("command", "") or detail.get("title", "")
    command = shlex.join(map(str, command)) if isinstance(command, list) else str(command)
    diffs = [FileDiff(diff["path"], _diff_lines(diff["old"] or "", diff["new"])) for diff in detail.get("diffs", [])]
    other_files = []
    if diffs:
        given = {key: value for key, value in given.items() if not _in_the_diff(key, value)}
        other_files = [path for path in message.data.get("locations", []) if all(path != one.path for one in diffs)]
    arguments = json.dumps(given, indent=2, ensure_ascii=False) if given else ""
    output = "" if detail.get("output") == purpose else detail.get("output", "")
    full = CallDetail(purpose, command, folder, arguments, diffs, other_files, output, cut=False)
    return full if whole else _shortened(full)


def _take(given: dict[str, Any], key: str) -> str:
    value = given.get(key)
    return str(given.pop(key)) if isinstance(value, str) and len(value) <= SHOWN_SENTENCE else ""


def _in_the_diff(key: str, value: object) -> bool:
    name = key.lower().replace("_", "")
    return name in IN_THE_DIFF or (name == "replaceall" and value is False)


def _shortened(full: CallDetail) -> CallDetail:
    short = replace(
        full,
        command=full.command[:SHOWN_CHARACTERS],
        arguments=full.arguments[:SHOWN_CHARACTERS],
        diffs=_first_lines(full.diffs),
        output=_end_of(full.output),
    )
    return replace(short, cut=short != full)


def _end_of(output: str) -> str:
    """Return the end of the output, where a command reports its result."""
    end = output[terminal.safe_cut(output, len(output) - SHOWN_OUTPUT) :]
    end = "\n".join(end.split("\n")[-SHOWN_OUTPUT_LINES - end.endswith("\n") :])
    return end if end == output else f"⋯\n{end}"


def _diff_lines(old: str, new: str) -> list[tuple[str, str]]:
    before, after = _lines(old), _lines(new)
    if before == after:
        return [("hunk", "Only line endings change." if old != new else "No text changes.")]
    start = shared_start(before, after)
    end = shared_start(before[start:][::-1], after[start:][::-1])
    start, end = max(start - 3, 0), max(end - 3, 0)
    before, after = before[start : len(before) - end], after[start : len(after) - end]
    page = budget.for_page()
    if max(len(before), len(after)) <= COMPARED_LINES and page.comparing > 0:
        began = time.thread_time()
        try:
            return list(_compared(before, after, began + budget.TEXT_SECONDS))[1:]
        except TimeoutError:
            pass
        finally:
            page.comparing -= time.thread_time() - began
    return list(_replaced(before, after))


class _Matcher(SequenceMatcher[str]):
    """Gives up when the thread's CPU time passes the deadline."""

    def __init__(self, before: list[str], after: list[str], deadline: float) -> None:
        super().__init__(None, before, after)
        self._deadline = deadline

    def find_longest_match(self, *args: Any, **kwargs: Any) -> Match:
        if time.thread_time() > self._deadline:
            raise TimeoutError
        return super().find_longest_match(*args, **kwargs)


def _compared(before: list[str], after: list[str], deadline: float) -> Iterator[tuple[str, str]]:
    for hunk in _Matcher(before, after, deadline).get_grouped_opcodes():
        yield "hunk", "⋯"
        for kind, old_start, old_end, new_start, new_end in hunk:
            old, new = before[old_start:old_end], after[new_start:new_end]
            yield from (("", f" {line}") for line in old) if kind == "equal" else _replaced(old, new)


def _replaced(old: list[str], new: list[str]) -> Iterator[tuple[str, str]]:
    yield from (("removed", f"-{line}") for line in old)
    yield from (("added", f"+{line}") for line in new)


def _lines(text: str) -> list[str]:
    """Split text into lines. `splitlines` would hide a lone carriage return or a U+2028 as a line break."""
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []


def shared_start(one: Sequence[str], other: Sequence[str]) -> int:
    """Return the length of the common prefix of the two sequences."""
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
