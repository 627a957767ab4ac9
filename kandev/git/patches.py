"""The lines of changed files. They are read by blob, so a file's name never reaches git."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kandev.control_characters import show_controls
from kandev.executors.paths import ExecutorPath
from kandev.git.changes import PLAIN, FileChange
from kandev.git.command import git
from kandev.git.diffs import Entry, differ_for

CONTEXT = 3
MAX_LINE = 2000
PLAIN_FILE = "100644"
HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")
KINDS = {" ": "context", "+": "added", "-": "removed"}


class Line(NamedTuple):
    kind: str  # hunk, context, added or removed
    text: str
    old: int | None = None
    new: int | None = None
    ending: str = "lf"  # lf, crlf or none


def read_patches(folder: ExecutorPath, files: Sequence[FileChange], context: int = CONTEXT) -> list[list[Line]]:
    """The lines of each file's diff, in the same few calls of git for any number of files."""
    patches: list[list[Line]] = [[] for _ in files]
    if not any(file.has_lines for file in files):
        return patches
    sides = ((file.blob("old"), file.blob("new")) if file.has_lines else ("", "") for file in files)
    entries = [Entry("", "", PLAIN_FILE, PLAIN_FILE, old, new, "M") for old, new in sides]
    with differ_for(folder) as differ:
        patch = differ.diff_entries(entries, f"--unified={context}", "--text", *PLAIN).removesuffix("\n")
    for part in f"\n{patch}".split("\ndiff --git a/")[1:]:
        patches[int(part[: part.index(" ")])] = _parse(iter(part.split("\n")))
    return patches


def read_lines(folder: ExecutorPath, blob: str) -> list[str]:
    """A whole file, with each line as a patch shows it."""
    return [_shown(line) for line in git(folder, "cat-file", "blob", blob).split("\n")] if blob else []


def _parse(rows: Iterator[str]) -> list[Line]:
    lines: list[Line] = []
    old = new = 0
    for row in rows:
        if hunk := HUNK.match(row):
            old, new = int(hunk[1]), int(hunk[2])
            lines.append(Line("hunk", _shown(row)))
        elif not lines:  # still the header
            continue
        elif row[0] == "\\":
            lines[-1] = lines[-1]._replace(ending="none")
        else:
            in_old, in_new = row[0] != "+", row[0] != "-"
            ending = "crlf" if row.endswith("\r") else "lf"
            lines.append(Line(KINDS[row[0]], _shown(row[1:]), old if in_old else None, new if in_new else None, ending))
            old, new = old + in_old, new + in_new
    return lines


def _shown(line: str) -> str:
    line = line.removesuffix("\r")
    rest = f" … {len(line) - MAX_LINE:,} more characters" if len(line) > MAX_LINE else ""
    return show_controls(line[:MAX_LINE]) + rest
