"""Runs `git diff-tree` so that no attribute can pass a text file off as binary, and no file is read twice."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from kandev.executors.paths import ExecutorPath, temporary_folder
from kandev.git.command import git, git_bytes

T = TypeVar("T")


class Entry(NamedTuple):
    """A file that differs between two trees."""

    old_path: str
    path: str
    old_mode: str
    new_mode: str
    old_blob: str  # empty where there is no such side
    new_blob: str
    letter: str


class Differ(NamedTuple):
    folder: ExecutorPath
    git_dir: ExecutorPath
    objects: str

    def diff(self, since: str, tree: str, *options: str) -> bytes:
        """Compare two trees or commits, which must be given by id."""
        env = {"GIT_DIR": ".", "GIT_WORK_TREE": ".", "GIT_INDEX_FILE": "no-index", "GIT_ATTR_NOSYSTEM": "1"}
        env["GIT_OBJECT_DIRECTORY"] = self.objects
        command = ("-c", "core.attributesFile=/dev/null", "diff-tree", "-r", "--ignore-submodules=none")
        return git_bytes(self.git_dir, *command, *options, since, tree, "--", env=env)

    def diff_entries(self, entries: Sequence[Entry], *options: str) -> str:
        """Compare only these files, each named by its position in the list."""
        sides = [(one.old_mode, one.old_blob) for one in entries], [(one.new_mode, one.new_blob) for one in entries]
        old, new = (git(self.folder, "hash-object", "-t", "tree", "-w", "--stdin", stdin=_tree(one)) for one in sides)
        return self.diff(old, new, "--no-renames", *options).decode(errors="replace")


@contextmanager
def differ_for(folder: ExecutorPath) -> Iterator[Differ]:
    """Run git away from the checkout, with its `.gitattributes`, and from the repository's `info/attributes`."""
    asked = ("--path-format=absolute", "--git-dir", "--git-common-dir", "--show-object-format")
    git_dir, common, algorithm = map(os.fsdecode, git_bytes(folder, "rev-parse", *asked).splitlines())
    if not (folder / common / "info/attributes").exists():
        yield Differ(folder, folder / git_dir, f"{common}/objects")
        return
    # No setting turns that file off, so use an empty repository with the same objects and settings.
    with temporary_folder(folder.backend, "kandev-diff-") as scratch:
        git(scratch, "init", "--bare", "--template=", f"--object-format={algorithm}")
        git(scratch, "config", "--file=config", "include.path", f"{common}/config")
        yield Differ(folder, scratch, f"{common}/objects")


def describe_files(
    folder: ExecutorPath, since: str, tree: str, describe: Callable[[Differ, list[Entry]], list[T]]
) -> list[T]:
    """Return what `describe` says of each file that differs. It is not asked again about those of the last call."""
    latest = _latest(folder, since, describe)
    known = latest.copy()  # another thread may replace them
    with differ_for(folder) as differ:
        rows = list(_rows(differ.diff(since, tree, "-M", "-z", "--raw")))
        if new := [row for row in dict.fromkeys(rows) if row not in known]:
            known.update(zip(new, describe(differ, [_entry(*row) for row in new]), strict=True))
    found = [known[row] for row in rows]
    latest.clear()
    latest.update(zip(rows, found, strict=True))
    return found


@lru_cache(maxsize=32)
def _latest(*_key: object) -> dict[tuple[str, str, str], Any]:
    return {}


def _rows(raw: bytes) -> Iterator[tuple[str, str, str]]:
    fields = iter(raw.decode(errors="replace").split("\0")[:-1])
    for facts in fields:
        old_path = next(fields)
        yield facts, old_path, next(fields) if " R" in facts else old_path


def _entry(facts: str, old_path: str, path: str) -> Entry:
    old_mode, new_mode, old, new, status = facts[1:].split()
    old, new = (blob if blob.strip("0") else "" for blob in (old, new))
    return Entry(old_path, path, old_mode, new_mode, old, new, status[0])


def _tree(side: Sequence[tuple[str, str]]) -> bytes:
    """Return a tree object. `git mktree` would look up each blob, which takes half as long as the diff itself."""
    numbered = ((mode, number, blob) for number, (mode, blob) in enumerate(side) if blob)
    return b"".join(f"{mode} {number:09}\0".encode() + bytes.fromhex(blob) for mode, number, blob in numbered)
