"""Reads a checkout's files into a tree without writing to its repository, or hashing an unchanged file twice.

The cache folder holds the new objects, a copy of the index for the tracked files, an index of the untracked files, and
the last result. All of it can be made again, so anything that is damaged is thrown away.
"""

import hashlib
import json
import os
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, NamedTuple

from kandev.executors.paths import ExecutorPath
from kandev.git.changes import clear_marks
from kandev.git.command import GitError, git, git_bytes, try_git
from kandev.git.ignored import copied, copied_list, unstage_copied
from kandev.git.private_objects import with_private_objects

TRACKED, UNTRACKED, COMBINED, STATE = "index", "untracked", "combined/index", "state.json"
OBJECT_FOLDERS = ["pack", *(f"{number:02x}" for number in range(256))]
UNMERGED = (b"DD", b"AU", b"UD", b"UA", b"DU", b"AA", b"UU")
# Open pages and comments may still refer to earlier versions of files, so the newest of those are kept.
SPARE_BYTES = 16_000_000
BLOCK_BYTES = 4096
# Git compares times in whole seconds, so it misses a second edit within one that keeps the size and the modification
# time, as `cp -p` can make. Files that changed this shortly before a look are compared in nanoseconds at the next.
RECENT_NANOSECONDS = 1_100_000_000
SETTINGS = (
    "core.bigFileThreshold=1024g",  # a larger file would go into a pack, from which it cannot be removed alone
    "core.looseCompression=1",
    "core.untrackedCache=true",
    "status.showUntrackedFiles=all",
)


def cache_folder(worktree: ExecutorPath) -> ExecutorPath:
    return worktree.parent / f"{worktree.name}.kandev-cache"


class Status(NamedTuple):
    changed: list[bytes]  # since the last look
    deleted: list[bytes]
    untracked: list[bytes]


class Snapshots:
    """A checkout and its cache. `folder` is free to use. Only one caller at a time may use the methods."""

    def __init__(self, checkout: ExecutorPath, cache: ExecutorPath) -> None:
        found = git_bytes(checkout, "rev-parse", "--absolute-git-dir", "--git-path", "objects")
        self.git_dir, self._shared = (checkout / os.fsdecode(line) for line in found.splitlines())
        self._checkout, self._cache = checkout, cache
        self.folder = with_private_objects(checkout, shared=self._shared, private=cache / "objects")

    def working_tree(self, *, respect_marks: bool) -> str:
        """Return the tree that committing everything would give. See `clear_marks` for the marks."""
        last = self.read(STATE)
        source = _digest(self._checkout.stats([str(self.git_dir / "index"), str(copied_list(self._checkout))]))
        if last.get("source") != source:
            self._copy_index(respect_marks)
        recent_since = time.time_ns() - RECENT_NANOSECONDS
        recent = self._stats(last.get("recent", {}))
        if missed := {os.fsencode(name) for name, facts in recent.items() if facts != last["recent"][name]}:
            self._clear_times(missed)
        with ThreadPoolExecutor(1) as thread:
            untracked_are_unchanged = thread.submit(self._refresh_untracked) if last.get("untracked") else None
            status = self._status()
        if (inner := self._inner_repositories(status)) != last.get("inner", []):
            # Git's cache of untracked files does not notice that a folder has become a repository, or ceased to be one.
            self._begin_writing()
            self._git(TRACKED, "-c", "core.untrackedCache=false", "update-index", "--no-untracked-cache")
            inner = self._inner_repositories(status := self._status())
        listed = _digest(b"\0".join([*status.deleted, b"", *status.untracked]))
        state = {"source": source, "listed": listed, "inner": inner, "untracked": bool(status.untracked)}
        edited = status.changed or missed or (untracked_are_unchanged and not untracked_are_unchanged.result())
        if state.items() <= last.items() and not edited:
            if recent:
                self.write(STATE, last | {"recent": _changed_since(recent, recent_since)})
            return str(last["tree"])
        self._begin_writing()
        recent |= self._stats(map(os.fsdecode, [*status.changed, *status.untracked]))
        self._update(TRACKED, status.changed, "--add", "--remove", "--replace")
        tree = self._write_tree(status.deleted, self._hash_untracked(status.untracked))
        (self._cache / "lfs").remove()
        attributes = _digest(self._git(COMBINED, "ls-files", "--stage", "--", ":(glob)**/.gitattributes"))
        if last.get("attributes", attributes) != attributes:  # they decide how files are converted
            self.forget()
            return self.working_tree(respect_marks=respect_marks)
        recent = _changed_since(recent, recent_since)
        self.write(STATE, state | {"attributes": attributes, "tree": tree, "recent": recent})
        return tree

    def has_untracked_repositories(self) -> bool:
        """Return whether the last look found a repository inside the checkout that is not in the index."""
        return bool(self.read(STATE).get("inner"))

    def objects_version(self) -> str:
        """Return a value that changes when the repository gains or loses an object, as through `git gc`."""
        return _digest(self._shared.stats(OBJECT_FOLDERS))

    def keep_only(self, trees: Sequence[str], committed: Sequence[str]) -> None:
        """Remove the objects that `trees` do not need, apart from a few. Raise if one that they need is missing."""
        roots = [*(f"{one}^{{tree}}" for one in trees), *(f"^{one}^{{tree}}" for one in committed)]
        needed = set(git(self.folder, "rev-list", "--objects", "--no-object-names", *roots, "--").split())
        objects, room = self._cache / "objects", SPARE_BYTES
        folders = set(OBJECT_FOLDERS).intersection(objects.list_folder())
        names = (f"{one}/{name}" for one in folders for name in (objects / one).list_folder())
        spare = [name for name in names if name.replace("/", "") not in needed]
        for (_, size, _), name in sorted(zip(objects.stats(spare), spare, strict=True), reverse=True):
            if size + BLOCK_BYTES <= room or name.startswith("pack/"):  # a partial clone fetches whole packs
                room -= size + BLOCK_BYTES
            else:
                (objects / name).remove()

    def forget(self) -> None:
        """Have the next look hash the files again."""
        for name in self._cache.list_folder():
            if name != "objects":
                (self._cache / name).remove()

    def clear(self) -> None:
        self.forget()
        for name in (self._cache / "objects").list_folder():
            (self._cache / "objects" / name).remove()

    def read(self, name: str) -> dict[str, Any]:
        """Return what `write` stored, or nothing if that is missing or was cut short."""
        with suppress(ValueError):
            return dict(json.loads((self._cache / name).read()))
        return {}

    def write(self, name: str, values: dict[str, Any]) -> None:
        (self._cache / name).write(json.dumps(values).encode())

    def _begin_writing(self) -> None:
        """Mark the last result as out of date, and remove the locks of any git that was killed."""
        if last := self.read(STATE):
            self.write(STATE, last | {"source": ""})
        for index in (TRACKED, UNTRACKED, COMBINED):
            (self._cache / f"{index}.lock").remove()

    def _copy_index(self, respect_marks: bool) -> None:
        self._begin_writing()
        # The copy keeps the modification time, which git uses to tell which entries it cannot trust.
        self.git_dir.copy_files([TRACKED], self._cache, follow_links=True)
        if not respect_marks:
            clear_marks(self.folder, self._env(TRACKED))

    def _status(self) -> Status:
        options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty")
        # The untracked files come last. There may be very many, so they are not read one by one.
        tracked, *untracked = (b"\0" + self._git(TRACKED, "status", *options))[:-1].split(b"\0?? ")
        status = Status([], [], untracked)
        for entry in tracked.split(b"\0")[1:]:
            code, name = entry[:2], entry[3:]
            if code[1:] == b"D" and code not in UNMERGED and not name.endswith(b".gitattributes"):
                status.deleted.append(name)  # it stays in the index, so that it is still tracked if it comes back
            elif code[1:] != b" ":
                status.changed.append(name)
        return status

    def _inner_repositories(self, status: Status) -> list[str]:
        """Return the folders with a `.git` among those that hold untracked files."""
        holders = {os.fsdecode(one) for one in {name.rpartition(b"/")[0] for name in status.untracked}}
        for holder in list(holders):
            while holder := holder.rpartition("/")[0]:
                holders.add(holder)
        names = sorted(holders - {""})
        found = self._checkout.stats(f"{name}/.git" for name in names) if names else []
        return [name for name, facts in zip(names, found, strict=True) if any(facts)]

    def _refresh_untracked(self) -> bool:
        """Return whether the files in the untracked index are unchanged."""
        return try_git(self.folder, *self._options(), "update-index", "--refresh", env=self._env(UNTRACKED)).code == 0

    def _stats(self, names: Iterable[str]) -> dict[str, list[int]]:
        names = list(names)
        return dict(zip(names, map(list, self._checkout.stats(names)), strict=True)) if names else {}

    def _clear_times(self, names: set[bytes]) -> None:
        """Enter these files in their index again, without times, so that git reads them."""
        self._begin_writing()
        for index in (TRACKED, UNTRACKED):
            entries = self._git(index, "ls-files", "--stage", "-z").split(b"\0")
            if listing := b"".join(entry + b"\0" for entry in entries if entry.partition(b"\t")[2] in names):
                self._git(index, "update-index", "-z", "--index-info", stdin=listing)

    def _hash_untracked(self, names: list[bytes]) -> bytes:
        """Make the untracked index hold exactly these files, and return its entries."""
        secret = set(copied(self._checkout))
        files = [name for name in names if name not in secret and not name.endswith(b"/")]
        known = set(self._git(UNTRACKED, "ls-files", "-z").split(b"\0")[:-1])
        self._update(UNTRACKED, known.difference(files), "--force-remove")
        self._update(UNTRACKED, files, "--add", "--remove")
        for inner in (name for name in names if name.endswith(b"/")):
            with suppress(GitError):  # an inner repository without a commit cannot be added
                self._update(UNTRACKED, [inner.removesuffix(b"/")], "--add")
        return self._git(UNTRACKED, "ls-files", "--stage", "-z")

    def _write_tree(self, deleted: list[bytes], added: bytes) -> str:
        self._cache.copy_files([TRACKED], (self._cache / COMBINED).parent)
        self._update(COMBINED, deleted, "--force-remove")
        if added:
            self._git(COMBINED, "update-index", "-z", "--index-info", stdin=added)
        unstage_copied(self.folder, self._env(COMBINED))
        return self._git(COMBINED, "write-tree").decode().strip()

    def _update(self, index: str, names: Iterable[bytes], *options: str) -> None:
        if listing := b"".join(name + b"\0" for name in names):
            self._git(index, "update-index", *options, "-z", "--stdin", stdin=listing)

    def _git(self, index: str, *arguments: str, stdin: bytes = b"") -> bytes:
        return git_bytes(self.folder, *self._options(), *arguments, env=self._env(index), stdin=stdin)

    def _options(self) -> list[str]:
        # The LFS filter stores a copy of each file that it is given.
        return [word for setting in (*SETTINGS, f"lfs.storage={self._cache / 'lfs'}") for word in ("-c", setting)]

    def _env(self, index: str) -> dict[str, str]:
        return {"GIT_INDEX_FILE": str(self._cache / index), "GIT_OPTIONAL_LOCKS": "1"}


def _changed_since(stats: dict[str, list[int]], moment: int) -> dict[str, list[int]]:
    return {name: facts for name, facts in stats.items() if facts[0] >= moment}


def _digest(value: object) -> str:
    return hashlib.sha256(value if isinstance(value, bytes) else repr(value).encode()).hexdigest()
