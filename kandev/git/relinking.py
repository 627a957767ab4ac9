"""Links a worktree to its repository again, after that has moved.

`git worktree repair` would leave the submodules broken, and would take the user's own worktrees over to a copy.
"""

import os
from pathlib import PurePosixPath

from kandev.executors.paths import ExecutorPath
from kandev.git.command import git, try_git
from kandev.git.inventory import index_entries, submodules

LINK = b"gitdir: "


def relink(root: ExecutorPath, folder: ExecutorPath) -> bool:
    """Make sure that `folder` is linked to the repository at `root`. Return False if it is not a worktree of that."""
    common, target = _common_dir(root), _target(folder)
    if common is None or target is None:
        return False
    if _common_dir(folder) == common:
        return True
    own = common / "worktrees" / target.name
    if not (own / "HEAD").is_file():
        return False
    (own / "gitdir").write(os.fsencode(f"{folder}/.git\n"))
    _link(folder, own)
    _relink_submodules(folder, own)
    return True


def _relink_submodules(folder: ExecutorPath, own: ExecutorPath) -> None:
    for name in submodules(folder, index_entries(folder)):
        inner = folder / name
        if target := _target(inner):
            tail = str(target).split("/modules/")
            candidates = (own / "modules" / "/modules/".join(tail[start:]) for start in range(1, len(tail)))
            if moved := next((one for one in candidates if (one / "HEAD").is_file()), None):
                git(folder, "config", f"--file={moved}/config", "core.worktree", str(inner))
                _link(inner, moved)
                _relink_submodules(inner, moved)


def _common_dir(folder: ExecutorPath) -> ExecutorPath | None:
    if not (folder / ".git").exists():  # or git would answer for a repository further up
        return None
    found = try_git(folder, "rev-parse", "--path-format=absolute", "--git-common-dir")
    return None if found.code else folder / os.fsdecode(found.raw_output.removesuffix(b"\n"))


def _target(folder: ExecutorPath) -> PurePosixPath | None:
    content = (folder / ".git").read()
    return PurePosixPath(os.fsdecode(content[len(LINK) :].rstrip(b"\n"))) if content.startswith(LINK) else None


def _link(folder: ExecutorPath, own: ExecutorPath) -> None:
    (folder / ".git").write(LINK + os.fsencode(f"{own}\n"))
