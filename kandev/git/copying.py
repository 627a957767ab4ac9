"""Copies ignored files, such as `.env`, from a checkout into a worktree."""

import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from kandev.git.command import GitError, git_bytes, try_git
from kandev.git.ignored import remember_copied
from kandev.git.merging import named

INCLUDE_FILE = ".worktreeinclude"


def copy_ignored(root: Path, folder: Path, listed: str) -> list[str]:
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


def _patterns(root: Path, listed: str) -> list[str]:
    """The last pattern that matches decides, so the setting has the last word."""
    include = root / INCLUDE_FILE
    lines = include.read_text(encoding="utf-8-sig", errors="replace").splitlines() if _is_own(root, include) else []
    for line in listed.splitlines():
        lines += [] if line.lstrip().startswith("#") else re.split(r"(?<!\\),", line)
    return [line for line in map(str.strip, lines) if line and not line.startswith("#") and "\0" not in line]


def _matches(root: Path, patterns: Sequence[str]) -> list[str]:
    found = git_bytes(root, "ls-files", "-z", "--others", "--ignored", *(f"--exclude={one}" for one in patterns))
    return [os.fsdecode(name) for name in found.split(b"\0")[:-1]]


def _copy(root: Path, folder: Path, names: list[str]) -> dict[str, list[str]]:
    """Returns what was skipped, by the reason."""
    foreign: list[str] = []
    blocked: list[str] = []
    free: list[str] = []
    for name in names:
        if any(_is_in_the_way(folder / parent) for parent in Path(name).parents[:-1]):
            blocked.append(name)
        elif not os.path.lexists(folder / name):
            (free if _is_own(root, root / name) else foreign).append(name)
    ignored = _ignored(folder, free)
    remember_copied(folder, ignored)
    for name in ignored:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(root / name, folder / name)
    return {
        "only the repository's own files are, and no link out of it": _readable(foreign),
        "a link or a file stands where the worktree needs a folder": _readable(blocked),
        "this branch does not ignore them and they would be committed": _readable(sorted(set(free) - ignored)),
    }


def _ignored(folder: Path, names: list[str]) -> set[str]:
    # With ./ in front, a name that starts with a colon is still only a name.
    asked = b"".join(b"./" + os.fsencode(name) + b"\0" for name in names)
    done = try_git(folder, "check-ignore", "-z", "--stdin", stdin=asked)
    if done.code not in (0, 1):
        raise GitError(done.errors.strip())
    return {os.fsdecode(name.removeprefix(b"./")) for name in done.raw_output.split(b"\0")[:-1]}


def _is_own(root: Path, path: Path) -> bool:
    return path.is_file() and path.resolve().is_relative_to(root.resolve())


def _is_in_the_way(path: Path) -> bool:
    return path.is_symlink() or path.is_file()


def _readable(names: list[str]) -> list[str]:
    return [os.fsencode(name).decode(errors="replace") for name in names]
