"""Follows a line from one version of a file to another.

The earlier version is given as a hash of each line, since git does not keep an uncommitted file.
"""

import re
import zlib
from collections.abc import Sequence

from kandev.executors.paths import ExecutorPath, temporary_folder
from kandev.git.changes import PLAIN
from kandev.git.command import try_git

MAX_LINES = 25_000  # whose hashes fit in a text field
HASH = re.compile(".{8}")
HUNK = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@", re.MULTILINE)


def hash_lines(lines: Sequence[str]) -> str:
    """Return the text to keep of a file's version, or "" if the file is too long."""
    return "".join(f"{zlib.crc32(line.encode()):08x}" for line in lines) if len(lines) <= MAX_LINES else ""


def line_numbers(folder: ExecutorPath, before: str, after: str) -> dict[int, int]:
    """Return the new number of each line that the diff between two results of `hash_lines` keeps."""
    old = HASH.findall(before)
    numbers, number, shift = {}, 1, 0
    for start, removed, added in [*_hunks(folder, before, after), (len(old) + 1, 0, 0)]:
        numbers.update({kept: kept + shift for kept in range(number, start)})
        number, shift = start + removed, shift + added - removed
    return numbers


def occurs_once(line: str, hashes: str) -> bool:
    return HASH.findall(hashes).count(hash_lines([line])) == 1


def _hunks(folder: ExecutorPath, before: str, after: str) -> list[tuple[int, int, int]]:
    """Return the first old line that each hunk affects, and how many lines it removes and adds."""
    if before == after:
        return []
    with temporary_folder(folder.backend, "kandev-lines-") as scratch:
        for name, hashes in (("a", before), ("b", after)):
            (scratch / name).write(HASH.sub("\\g<0>\n", hashes).encode())
        options = ("--no-index", "--text", "--unified=0", "--patience", "--no-indent-heuristic", *PLAIN)
        patch = try_git(scratch, "diff", *options, "a", "b").output
    found = ((int(start), int(removed or 1), int(added or 1)) for start, removed, added in HUNK.findall(patch))
    return [(start + (removed == 0), removed, added) for start, removed, added in found]
