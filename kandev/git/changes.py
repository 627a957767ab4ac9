"""The changes between two trees, and those in a checkout."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from hashlib import sha256

from kandev.executors.paths import ExecutorPath, temporary_folder
from kandev.git.command import GitError, git, git_bytes, git_names, readable, try_git
from kandev.git.diffs import Differ, Entry, describe_files, differ_for
from kandev.git.ignored import unstage_copied
from kandev.git.repository import git_dir

STATUSES = {"A": "added", "D": "deleted", "R": "renamed"}
SUBMODULE = "160000"
PLAIN = ("--no-ext-diff", "--no-textconv", "--no-color")


@dataclass(frozen=True)
class FileChange:
    path: str
    old_path: str
    status: str  # added, deleted, renamed or modified
    added: int
    removed: int
    binary: bool
    old_mode: str
    new_mode: str
    old_blob: str  # empty where there is no such side
    new_blob: str

    def blob(self, side: str) -> str:
        """Return the blob id of the `old` or `new` side, or "" if that is not text."""
        blob, mode = (self.old_blob, self.old_mode) if side == "old" else (self.new_blob, self.new_mode)
        return "" if self.binary or mode == SUBMODULE else blob

    @property
    def has_lines(self) -> bool:
        return self.blob("old") != self.blob("new") and self.added + self.removed > 0

    @property
    def submodule(self) -> bool:
        return SUBMODULE in (self.old_mode, self.new_mode)

    @property
    def version(self) -> str:
        """A value that changes whenever the file's diff does."""
        return f"{self.old_blob[:12]}-{self.new_blob[:12]}-{self.new_mode}"


@dataclass(frozen=True)
class Changes:
    """The changes between two git objects. Those are immutable, so later reads still match this list."""

    since: str
    tree: str
    files: list[FileChange]

    @cached_property
    def added(self) -> int:
        return sum(file.added for file in self.files)

    @cached_property
    def removed(self) -> int:
        return sum(file.removed for file in self.files)

    @cached_property
    def has_submodules(self) -> bool:
        return any(file.submodule for file in self.files)

    @cached_property
    def version(self) -> str:
        """A value that changes whenever a file's diff does, but not with the files that both sides share."""
        facts = [(file.old_path, file.path, file.old_mode, file.version) for file in self.files]
        return sha256(repr(facts).encode()).hexdigest()


@contextmanager
def scratch_index(folder: ExecutorPath, *, whole: bool = False) -> Iterator[Mapping[str, str]]:
    """The environment for a copy of the index with everything added. The real one is not touched, or locked."""
    with temporary_folder(folder.backend, "kandev-index-") as scratch:
        env = {"GIT_INDEX_FILE": f"{scratch}/index"}
        # Keep the index's modification time, which git uses to tell which entries it cannot trust.
        git_dir(folder).copy_files(["index"], scratch, follow_links=True)
        # An inner repository without a commit cannot be added, which must not hide the rest, unless it must be `whole`.
        done = try_git(folder, "add", "--all", "--sparse", "--ignore-errors", env=env)
        if done.code > (0 if whole else 1):
            raise GitError(f"Git cannot read the changes in {folder}: {done.errors.strip()[-2000:]}")
        unstage_copied(folder, env)
        yield env


def stage_all(folder: ExecutorPath) -> None:
    """Add everything to the checkout's own index, for a commit."""
    git(folder, "add", "--all", "--sparse")
    unstage_copied(folder)


def clear_marks(folder: ExecutorPath, env: Mapping[str, str] | None = None) -> None:
    """Clear the index's assume-unchanged and skip-worktree marks, which hide edits. A sparse checkout stays sparse."""
    listing = git_bytes(folder, "ls-files", "-v", "-z", env=env).split(b"\0")[:-1]
    marked = [entry for entry in listing if not entry.startswith((b"H", b"M", b"m"))]
    skipped = [entry[2:] for entry in marked if entry[:1] in b"Ss"]
    kinds = folder.kinds(map(os.fsdecode, skipped), follow_links=False) if skipped else []
    for option, names in (
        ("--no-assume-unchanged", [entry[2:] for entry in marked if entry[:1].islower()]),
        ("--no-skip-worktree", [name for name, kind in zip(skipped, kinds, strict=True) if kind]),
    ):
        if names:
            git(folder, "update-index", option, "-z", "--stdin", stdin=b"\0".join(names) + b"\0", env=env)


@lru_cache(maxsize=32)
def between(folder: ExecutorPath, since: str, tree: str) -> Changes:
    return Changes(since, tree, describe_files(folder, since, tree, _count_lines))


def whole_patch(folder: ExecutorPath, changes: Changes) -> str:
    with differ_for(folder) as differ:
        patch = differ.diff(changes.since, changes.tree, "-M", "-p", *PLAIN)
    return patch.decode(errors="replace").removesuffix("\n")


def commit_subjects(folder: ExecutorPath, tips: Sequence[str], without: Sequence[str], *options: str) -> list[str]:
    """Return the short id and subject of each commit that only `tips` have, newest first."""
    if not tips:
        return []
    return readable(git_names(folder, "log", "--format=%h %s", *options, *tips, "--not", *without, "--"))


def uncommitted(folder: ExecutorPath) -> list[str]:
    return readable(uncommitted_names(folder))


def uncommitted_names(folder: ExecutorPath) -> list[bytes]:
    return [entry[3:] for entry in git_names(folder, "status", "--porcelain", "--no-renames", "--untracked-files=all")]


def _count_lines(differ: Differ, entries: list[Entry]) -> list[FileChange]:
    # A file that is only renamed is compared with nothing, to learn whether it is binary.
    compared = [one._replace(old_blob="") if one.old_blob == one.new_blob else one for one in entries]
    rows = (line.split("\t") for line in differ.diff_entries(compared, "--numstat").splitlines())
    counts = {int(number): (added, removed) for added, removed, number in rows}
    return [_file(entry, *counts[number]) for number, entry in enumerate(entries)]


def _file(entry: Entry, added: str, removed: str) -> FileChange:
    binary = added == "-"
    has_lines = not binary and entry.old_blob != entry.new_blob
    return FileChange(
        path=entry.path,
        old_path=entry.old_path,
        status=STATUSES.get(entry.letter, "modified"),
        added=int(added) if has_lines else 0,
        removed=int(removed) if has_lines else 0,
        binary=binary,
        old_mode=entry.old_mode,
        new_mode=entry.new_mode,
        old_blob=entry.old_blob,
        new_blob=entry.new_blob,
    )
