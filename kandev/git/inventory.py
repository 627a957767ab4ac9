"""Compares the files in a worktree with what git holds.

The bytes are read from the disk, since many settings and attributes make `git status` overlook a change.
"""

import os
import stat
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from kandev.executors.paths import ExecutorPath, temporary_folder
from kandev.git.command import git_bytes, git_names, try_git
from kandev.git.ignored import copied
from kandev.git.rebuildable import rebuildable

SUBMODULE = 0o160000
FILES_AT_ONCE = 200


class Entry(NamedTuple):
    mode: int
    blob: str


@dataclass
class Inventory:
    """A worktree's contents, with those of its submodules. Names are relative to the worktree."""

    modes: dict[str, int] = field(default_factory=dict)  # of every file, link and folder that is not left out
    extra: list[str] = field(default_factory=list)  # files that git does not have
    altered: list[str] = field(default_factory=list)  # files that git has with other content
    converted: list[str] = field(default_factory=list)  # files that a checkout makes by converting what git has
    other_mode: list[str] = field(default_factory=list)  # files that differ from git's in being executable
    left_out: list[str] = field(default_factory=list)  # rebuildable folders


def take_inventory(folder: ExecutorPath, keep: Collection[str] = (), env: Mapping[str, str] | None = None) -> Inventory:
    """Compare the files with the index that `env` names. `keep` are files that count even in a rebuildable folder."""
    found, kept = Inventory(), {*keep, *map(os.fsdecode, copied(folder))}
    for prefix, entries in repositories(folder, env):
        _add_repository(found, folder, prefix, entries, None if prefix else env)
    left_out = tuple(f"{name}/" for name in found.left_out)
    exceptions = folder.modes(name for name in kept if name.startswith(left_out) and name not in found.modes)
    found.modes |= exceptions
    found.extra += _files(exceptions)
    return found


def left_out_folders(folder: ExecutorPath) -> list[str]:
    """Return the rebuildable folders of the checkout and its submodules."""
    return [prefix + name for prefix, _ in repositories(folder) for name in rebuildable(folder / prefix)[0]]


def file_stats(folder: ExecutorPath, without: Sequence[str]) -> dict[str, tuple[int, int, int]]:
    """Return a value that changes when any file is written, added or removed."""
    names = folder.walk(without=[".git", *without])
    return dict(zip(names, folder.stats(names), strict=True))


def repositories(
    folder: ExecutorPath, env: Mapping[str, str] | None = None, prefix: str = ""
) -> Iterator[tuple[str, dict[str, Entry]]]:
    """Yield the path and the index of the checkout and of each submodule in it. A path is empty or ends in a slash."""
    entries = index_entries(folder / prefix, env)
    yield prefix, entries
    for name in submodules(folder / prefix, entries):
        yield from repositories(folder, None, f"{prefix}{name}/")


def index_entries(folder: ExecutorPath, env: Mapping[str, str] | None = None) -> dict[str, Entry]:
    lines = (line.split(b"\t", 1) for line in git_bytes(folder, "ls-files", "-z", "--stage", env=env).split(b"\0")[:-1])
    return {os.fsdecode(name): Entry(int(facts[:6], 8), facts.split()[1].decode()) for facts, name in lines}


def submodules(folder: ExecutorPath, entries: Mapping[str, Entry]) -> list[str]:
    """Return the submodules that are checked out."""
    # In a folder whose `.git` is broken, git answers for the outer repository, and lists the folder itself.
    names = [name for name, entry in entries.items() if entry.mode == SUBMODULE and name != "./"]
    return [name for name, kind in zip(names, folder.kinds(f"{name}/.git" for name in names), strict=True) if kind]


def differing(folder: ExecutorPath, entries: Mapping[str, Entry], names: Sequence[str]) -> list[str]:
    """Return the names whose bytes on the disk are not those of their blob."""
    algorithm = "sha256" if names and len(entries[names[0]].blob) == 64 else "sha1"
    blobs = folder.blob_ids(names, algorithm)
    return [name for name, blob in zip(names, blobs, strict=True) if blob != entries[name].blob]


def check_out(folder: ExecutorPath, names: Iterable[str], to: str = "", env: Mapping[str, str] | None = None) -> None:
    """Write files of the index, as far as git can, into the checkout or into the folder `to`."""
    if listed := nul_separated(names):
        options = ("--force", "--ignore-skip-worktree-bits", *([f"--prefix={to}/"] if to else []))
        try_git(folder, "checkout-index", *options, "-z", "--stdin", stdin=listed, env=env)


def status_names(folder: ExecutorPath) -> list[str]:
    """Return what `git status` lists, whatever the settings say about untracked files and submodules."""
    options = ("--porcelain", "--no-renames", "--untracked-files=all", "--ignore-submodules=none")
    return [os.fsdecode(entry[3:]) for entry in git_names(folder, "status", *options)]


def changed_names(folder: ExecutorPath, old: str, new: str) -> list[str]:
    options = ("-r", "--name-only", "--no-renames", "--ignore-submodules=none")
    return [os.fsdecode(name) for name in git_names(folder, "diff-tree", *options, old, new, "--")]


def nul_separated(names: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(name) + b"\0" for name in names)


def batches(names: Sequence[str]) -> Iterator[Sequence[str]]:
    return (names[start : start + FILES_AT_ONCE] for start in range(0, len(names), FILES_AT_ONCE))


def _add_repository(
    found: Inventory, top: ExecutorPath, prefix: str, entries: dict[str, Entry], env: Mapping[str, str] | None
) -> None:
    folder = top / prefix
    left_out, precious = rebuildable(folder, env)
    modes = folder.modes([".", *precious], without=[".git", *left_out, *submodules(folder, entries)])
    del modes["."]
    tracked = [name for name in _files(modes) if name in entries and entries[name].mode != SUBMODULE]
    unequal = differing(folder, entries, tracked)
    converted = _as_checked_out(folder, unequal, env)

    def prefixed(names: Iterable[str]) -> list[str]:
        return sorted(prefix + name for name in names)

    found.modes |= {prefix + name: mode for name, mode in modes.items()}
    found.extra += prefixed(set(_files(modes)) - set(tracked))
    found.altered += prefixed(set(unequal) - converted)
    found.converted += prefixed(converted)
    regular = (name for name in tracked if stat.S_ISREG(modes[name]))
    found.other_mode += prefixed(name for name in regular if (modes[name] ^ entries[name].mode) & stat.S_IXUSR)
    found.left_out += prefixed(left_out)


def _as_checked_out(folder: ExecutorPath, names: Sequence[str], env: Mapping[str, str] | None) -> set[str]:
    """Return the names whose content is what git's filters and line ending rules make of their blob."""
    same: set[str] = set()
    for batch in batches(names):
        with temporary_folder(folder.backend, "kandev-checkout-") as scratch:
            check_out(folder, batch, str(scratch), env)
            pairs = zip(batch, folder.digests(batch), scratch.digests(batch), strict=True)
            same.update(name for name, ours, theirs in pairs if ours and ours == theirs)
    return same


def _files(modes: Mapping[str, int]) -> list[str]:
    return [name for name, mode in modes.items() if not stat.S_ISDIR(mode)]
