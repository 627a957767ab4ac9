"""Copies ignored files, such as `.env`, from a checkout into a worktree."""

import os
import re
from collections.abc import Sequence
from itertools import chain
from pathlib import PurePosixPath

from kandev.executors.paths import ExecutorPath
from kandev.git.command import GitError, git_bytes, named, readable
from kandev.git.ignored import ignored_among, remember_copied

INCLUDE_FILE = ".worktreeinclude"


def copy_ignored(root: ExecutorPath, folder: ExecutorPath, listed: str) -> list[str]:
    """Copy what `listed` and the checkout's `.worktreeinclude` match. Returns warnings."""
    try:
        patterns = _patterns(root, listed)
        if not patterns:
            return []
        names = _matches(root, patterns)
        unmatched = [one for one in patterns if not one.startswith("!") and not _matches(root, [one])]
        skipped = _copy(root, folder, names)
    except (GitError, OSError) as error:
        return [f"The files to copy could not all be copied: {error}"]
    warnings = [f"Not copied, as {reason}: {named(files)}." for reason, files in skipped.items() if files]
    if unmatched:
        warnings.append(f"Nothing to copy: no ignored file in {root} matches {named(unmatched)}.")
    return warnings


def _patterns(root: ExecutorPath, listed: str) -> list[str]:
    """Return the patterns to copy. The last match wins, so the setting comes after `.worktreeinclude`."""
    included = (root / INCLUDE_FILE).read() if _own_files(root, [INCLUDE_FILE]) else b""
    lines = included.decode("utf-8-sig", errors="replace").splitlines()
    for line in listed.splitlines():
        lines += [] if line.lstrip().startswith("#") else re.split(r"(?<!\\),", line)
    return [line for line in map(str.strip, lines) if line and not line.startswith("#") and "\0" not in line]


def _matches(root: ExecutorPath, patterns: Sequence[str]) -> list[str]:
    found = git_bytes(root, "ls-files", "-z", "--others", "--ignored", *(f"--exclude={one}" for one in patterns))
    return [os.fsdecode(name) for name in found.split(b"\0")[:-1]]


def _copy(root: ExecutorPath, folder: ExecutorPath, names: list[str]) -> dict[str, list[str]]:
    """Copy the files, and return the skipped ones by reason."""
    parents = {name: [str(parent) for parent in PurePosixPath(name).parents[:-1]] for name in names}
    asked = list({*names, *chain.from_iterable(parents.values())})
    kinds = dict(zip(asked, folder.kinds(asked, follow_links=False), strict=True))
    blocked = {name for name in names if any(kinds[parent] in ("link", "file") for parent in parents[name])}
    missing = {name for name in names if not kinds[name]} - blocked
    free = _own_files(root, sorted(missing))
    ignored = ignored_among(folder, free)
    remember_copied(folder, ignored)
    root.copy_files(sorted(ignored), folder, follow_links=True)
    return {
        "only the repository's own files are, and no link out of it": readable(sorted(missing - set(free))),
        "a link or a file stands where the worktree needs a folder": readable(sorted(blocked)),
        "this branch does not ignore them and they would be committed": readable(sorted(set(free) - ignored)),
    }


def _own_files(root: ExecutorPath, names: list[str]) -> list[str]:
    """Return the names that are files inside `root`, or links to such files."""
    top, *real = root.real_paths([".", *names])
    found = zip(names, root.kinds(names), real, strict=True)
    return [name for name, kind, path in found if kind == "file" and path.is_relative_to(top)]
