"""A worktree's ignored files. They stay out of git, since they are where secrets live."""

import os
from collections.abc import Iterable, Mapping, Sequence

from kandev.executors.paths import ExecutorPath
from kandev.git.command import git


def copied_list(folder: ExecutorPath) -> ExecutorPath:
    """Return the file that lists the copied files. It is beside the worktree, so that it survives archiving."""
    return folder.parent / f"{folder.name}.kandev-copied"


def copied(folder: ExecutorPath) -> list[bytes]:
    return copied_list(folder).read().split(b"\0")[:-1]


def remember_copied(folder: ExecutorPath, names: Iterable[str]) -> None:
    copied_list(folder).write(b"".join(os.fsencode(name) + b"\0" for name in names), append=True)


def unstage_copied(folder: ExecutorPath, env: Mapping[str, str] | None = None) -> None:
    """Unstage the copied files, so that they stay out of commits even if `.gitignore` no longer covers them."""
    if names := copied(folder):
        git(folder, "update-index", "--force-remove", "-z", "--stdin", stdin=b"\0".join(names) + b"\0", env=env)


def not_in(other: ExecutorPath, names: Sequence[str], folder: ExecutorPath) -> list[str]:
    """Return the names of the folder's files that have no identical copy in `other`."""
    shared = [name for name, kind in zip(names, other.kinds(names, follow_links=False), strict=True) if kind]
    pairs = zip(shared, folder.digests(shared), other.digests(shared), strict=True)
    equal = {name for name, ours, theirs in pairs if ours and ours == theirs}
    return [name for name in names if name not in equal]
