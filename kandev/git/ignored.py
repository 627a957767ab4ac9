"""A worktree's ignored files. They stay out of git, since they are where secrets live."""

import os
from collections.abc import Iterable, Mapping, Sequence

from kandev.executors.paths import ExecutorPath
from kandev.git.command import GitError, git, try_git


def ignored_among(folder: ExecutorPath, names: Sequence[str], *, by_repository: bool = False) -> set[str]:
    """Return the names that git ignores. With `by_repository`, the user's own ignore file does not count."""
    if not names:
        return set()
    # With ./ in front, a name that starts with a colon is still only a name.
    asked = b"".join(b"./%s\0" % os.fsencode(name) for name in names)
    options = ("-c", f"core.excludesFile={os.devnull}") if by_repository else ()
    done = try_git(folder, *options, "check-ignore", "-z", "--stdin", stdin=asked)
    if done.code not in (0, 1):
        raise GitError(done.errors.strip())
    return {os.fsdecode(name.removeprefix(b"./")) for name in done.raw_output.split(b"\0")[:-1]}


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
