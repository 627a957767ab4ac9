"""What a checkout has changed since it left its base, committed or not."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache

from kandev.executors.paths import ExecutorPath, temporary_folder
from kandev.git.command import GitError, git, git_names, readable, try_git
from kandev.git.ignored import unstage_copied
from kandev.git.repository import resolve_branch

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

    @property
    def added(self) -> int:
        return sum(file.added for file in self.files)

    @property
    def removed(self) -> int:
        return sum(file.removed for file in self.files)


def git_path(folder: ExecutorPath, name: str) -> ExecutorPath:
    """Where git keeps one of this checkout's own files."""
    return folder / git(folder, "rev-parse", "--git-path", name)


@contextmanager
def scratch_index(folder: ExecutorPath, *, whole: bool = False) -> Iterator[Mapping[str, str]]:
    """The environment for a copy of the index with everything added. The real one is not touched, or locked."""
    with temporary_folder(folder.backend, "kandev-index-") as scratch:
        env = {"GIT_INDEX_FILE": f"{scratch}/index"}
        # Keep the index's modification time, which git uses to tell which entries it cannot trust.
        git_path(folder, "index").parent.copy_files(["index"], scratch, follow_links=True)
        # An inner repository without a commit cannot be added, which must not hide the rest, unless it must be `whole`.
        done = try_git(folder, "-c", "core.safecrlf=false", "add", "--all", "--ignore-errors", env=env)
        if done.code > (0 if whole else 1):
            raise GitError(f"Git cannot read the changes in {folder}: {done.errors.strip()[-2000:]}")
        unstage_copied(folder, env)
        yield env


def stage_all(folder: ExecutorPath) -> None:
    """Add everything to the checkout's own index, for a commit."""
    git(folder, "add", "--all")
    unstage_copied(folder)


def working_tree(folder: ExecutorPath) -> str:
    """The tree that committing everything would give."""
    with scratch_index(folder) as env:
        return git(folder, "write-tree", env=env)


def merge_base(folder: ExecutorPath, base: str, head: str = "HEAD", squashed: Sequence[str] = ()) -> str:
    """Return the merge base with `base`. `squashed` are commits whose work was squashed into `base`."""
    found = try_git(folder, "merge-base", head, resolve_branch(folder, base), *squashed)
    if found.code:
        raise GitError(f"This work has no history in common with “{base}”, so the two cannot be compared.")
    return found.output.strip()


@lru_cache(maxsize=16)
def between(folder: ExecutorPath, since: str, tree: str) -> Changes:
    fields = iter(git(folder, "diff-tree", "-r", "-z", "-M", "--raw", "--numstat", since, tree, "--").split("\0"))
    raw, counts = [], []
    for field in filter(None, fields):
        if field.startswith(":"):
            facts, old_path = field[1:].split(), next(fields)
            raw.append((facts, old_path, next(fields) if facts[4][0] == "R" else old_path))
        else:
            added, removed, path = field.split("\t", 2)
            counts.append((added, removed))
            if not path:  # a rename: its two names follow
                next(fields), next(fields)
    return Changes(since, tree, [_file(*entry, *count) for entry, count in zip(raw, counts, strict=True)])


def whole_patch(folder: ExecutorPath, changes: Changes) -> str:
    return git(
        folder, "-c", "core.quotePath=false", "diff-tree", "-r", "-p", "-M", *PLAIN, changes.since, changes.tree, "--"
    )


def commit_subjects(folder: ExecutorPath, since: str, head: str = "HEAD", limit: int = 200) -> list[str]:
    """Return the short id and subject of each commit after `since`, newest first."""
    log = git(
        folder,
        "log",
        "--no-merges",
        "--first-parent",
        "--no-show-signature",
        f"-{limit}",
        "--format=%h %s",
        f"{since}..{head}",
        "--",
    )
    return log.splitlines()


def uncommitted(folder: ExecutorPath) -> list[str]:
    return readable(uncommitted_names(folder))


def uncommitted_names(folder: ExecutorPath) -> list[bytes]:
    return [entry[3:] for entry in git_names(folder, "status", "--porcelain", "--no-renames", "--untracked-files=all")]


def _file(facts: list[str], old_path: str, path: str, added: str, removed: str) -> FileChange:
    old_mode, new_mode, old_blob, new_blob, letter = facts
    binary = added == "-"
    return FileChange(
        path=path,
        old_path=old_path,
        status=STATUSES.get(letter[0], "modified"),
        added=0 if binary else int(added),
        removed=0 if binary else int(removed),
        binary=binary,
        old_mode=old_mode,
        new_mode=new_mode,
        old_blob=old_blob if old_blob.strip("0") else "",
        new_blob=new_blob if new_blob.strip("0") else "",
    )
