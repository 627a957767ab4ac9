"""What the changes page draws of each file."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from itertools import groupby
from typing import NamedTuple

from kandev.executors.paths import ExecutorPath
from kandev.git.changes import Changes, FileChange
from kandev.git.patches import CONTEXT, Line, read_patches
from kandev.review.changes import git_folder
from kandev.review.comments import locate
from kandev.review.models import Comment
from kandev.tasks.models import Task
from kandev.web.review.code import highlight

FIRST_LINES = 300
WIDER = 20  # lines that each request for more context adds on either side of a change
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
    left: int
    top: bool  # whether it starts with the file's first line
    end: bool  # whether it is known to end with the file's last
    apart: list[tuple[Comment, bool]]  # comments on no line that is shown, each with whether it is outdated


@dataclass
class File:
    change: FileChange
    comments: list[Comment] = field(default_factory=list)
    viewed: bool = False
    wanted: int = FIRST_LINES
    widened: int = 0
    lines: Lines | None = None

    @cached_property
    def key(self) -> str:
        return _digest(self.change.path)

    @property
    def stamp(self) -> str:
        """A value that changes when the file's lines must be rendered again."""
        return _digest(repr([self.change.version, [(one.pk, one.text, one.sent_at) for one in self.comments]]))

    @property
    def context(self) -> int:
        return CONTEXT + self.widened * WIDER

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
    places = locate(task.checkout, changes, [comment for file in files for comment in file.comments])
    for file, patch in _with_patches(git_folder(task.checkout), files):
        waiting = defaultdict(list)
        for comment in file.comments:
            waiting[comment.side, places[comment.pk].line if comment.pk in places else 0].append(comment)
        lines = patch[: _line_limit(patch, file)]
        mixed = {"lf", "crlf"} <= {line.ending for line in patch if line.kind != "hunk"}
        rows = [
            _row(line, code, mixed, waiting.pop(("old", line.old or -1), []) + waiting.pop(("new", line.new or -1), []))
            for line, code in zip(lines, highlight(file.change.path, lines), strict=True)
        ]
        runs = [(changed, list(run)) for changed, run in groupby(rows, lambda row: row.kind in ("added", "removed"))]
        apart = [(comment, comment.pk not in places) for group in waiting.values() for comment in group]
        file.lines = Lines(runs, len(patch) - len(lines), *_edges(patch, file.context), apart)


def _with_patches(folder: ExecutorPath, files: Sequence[File]) -> Iterator[tuple[File, list[Line]]]:
    for context in {file.context for file in files}:
        alike = [file for file in files if file.context == context]
        yield from zip(alike, read_patches(folder, [file.change for file in alike], context), strict=True)


def _line_limit(patch: list[Line], file: File) -> int:
    """Return how many lines to show. Requested context is added on top, so that it pushes no change out."""
    if not file.widened:
        return file.wanted
    changed = [index for index, line in enumerate(patch) if line.kind in ("added", "removed")]
    return changed[file.wanted] if len(changed) > file.wanted else len(patch)


def _edges(patch: list[Line], context: int) -> tuple[bool, bool]:
    """Return whether the patch reaches the file's start and its end, where git gives less context than requested."""
    top = not patch or max(patch[1].old or 0, patch[1].new or 0) == 1
    return top, not patch or any(line.kind != "context" for line in patch[-context:])


def _row(line: Line, code: str, mixed_endings: bool, comments: list[Comment]) -> Row:
    ending = ENDINGS.get(line.ending, "") if mixed_endings or line.ending == "none" else ""
    return Row(line.kind, str(line.old or ""), str(line.new or ""), code, ending, comments)


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:12]
