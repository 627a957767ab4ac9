"""What the changes page draws of each file."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from itertools import groupby
from typing import NamedTuple

from kandev.board.models import Task
from kandev.git.changes import Changes, FileChange
from kandev.git.patches import Line, read_patches
from kandev.review.changes import git_folder
from kandev.review.comments import locate
from kandev.review.models import Comment
from kandev.web.changes_code import highlight

FIRST_LINES = 300
MODES = {"100644": "a plain file", "100755": "an executable", "120000": "a symbolic link", "160000": "a submodule"}
ENDINGS = {"none": "No newline at the end", "crlf": "CRLF"}


class Row(NamedTuple):
    kind: str
    old: str
    new: str
    code: str
    ending: str
    comments: list[Comment]


class Lines(NamedTuple):
    runs: list[tuple[bool, list[Row]]]  # rows that changed, and rows that did not, in turn
    shown: int
    left: int
    apart: list[tuple[Comment, bool]]  # comments on no line that is shown, each with whether it is outdated


@dataclass
class File:
    change: FileChange
    comments: list[Comment] = field(default_factory=list)
    viewed: bool = False
    wanted: int = FIRST_LINES
    lines: Lines | None = None

    @cached_property
    def key(self) -> str:
        return _digest(self.change.path)

    @property
    def stamp(self) -> str:
        """Differs when its lines must be drawn again."""
        return _digest(repr([self.change.version, [(one.pk, one.text, one.sent_at) for one in self.comments]]))

    @property
    def name(self) -> str:
        return self.change.path.rpartition("/")[2]

    @property
    def folder(self) -> str:
        return self.change.path.removesuffix(self.name)

    @property
    def notes(self) -> list[str]:
        """What changed, other than lines."""
        change, notes = self.change, []
        if change.status == "renamed":
            notes.append(f"Renamed from {change.old_path}.")
        if change.old_blob and change.new_blob and change.old_mode != change.new_mode:
            notes.append(f"Was {MODES[change.old_mode]}, and is now {MODES[change.new_mode]}.")
        elif change.status == "added" and change.new_mode != "100644":
            notes.append(f"Added as {MODES[change.new_mode]}.")
        if change.submodule:
            notes.append(f"Submodule commit: {change.old_blob[:10] or 'none'} → {change.new_blob[:10] or 'none'}.")
        elif change.binary and change.old_blob != change.new_blob:
            notes.append("A binary file, so there are no lines to show.")
        return notes or ([] if change.has_lines else ["An empty file."])


def files_of(changes: Iterable[FileChange], comments: Iterable[Comment] = ()) -> list[File]:
    files = [File(change) for change in changes]
    by_path = {file.change.old_path: file for file in files} | {file.change.path: file for file in files}
    for comment in comments:
        if file := by_path.get(comment.path):
            file.comments.append(comment)
    return files


def draw_lines(task: Task, changes: Changes, files: Sequence[File]) -> None:
    """Fill in as many of each file's lines as are wanted."""
    places = locate(task, changes, [comment for file in files for comment in file.comments])
    for file, patch in zip(files, read_patches(git_folder(task), [file.change for file in files]), strict=True):
        waiting = defaultdict(list)
        for comment in file.comments:
            waiting[comment.side, places[comment.pk].line if comment.pk in places else 0].append(comment)
        lines = patch[: file.wanted]
        mixed = {"lf", "crlf"} <= {line.ending for line in patch if line.kind != "hunk"}
        rows = [
            _row(line, code, mixed, waiting.pop(("old", line.old or -1), []) + waiting.pop(("new", line.new or -1), []))
            for line, code in zip(lines, highlight(file.change.path, lines), strict=True)
        ]
        runs = [(changed, list(run)) for changed, run in groupby(rows, lambda row: row.kind in ("added", "removed"))]
        apart = [(comment, comment.pk not in places) for group in waiting.values() for comment in group]
        file.lines = Lines(runs, len(lines), len(patch) - len(lines), apart)


def _row(line: Line, code: str, mixed_endings: bool, comments: list[Comment]) -> Row:
    ending = ENDINGS.get(line.ending, "") if mixed_endings or line.ending == "none" else ""
    return Row(line.kind, str(line.old or ""), str(line.new or ""), code, ending, comments)


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:12]
