"""A task's own branch and worktree.

Git links the two folders by their paths, so it runs in the repository as the worktree's backend sees that.
"""

import re
import unicodedata
from collections.abc import Mapping
from pathlib import Path

from filelock import FileLock

from kandev.executors.paths import ExecutorPath
from kandev.git.command import GitError, git, try_git
from kandev.git.repository import branch_refs, existing_refs, resolve_branch
from kandev.git.waiting import Check, always_wanted, holding


def slug(words: str) -> str:
    plain = unicodedata.normalize("NFKD", words).encode("ascii", "ignore").decode().lower()
    return "-".join(re.findall("[a-z0-9]+", plain))[:40].strip("-")


def branch_name(title: str, task_id: str) -> str:
    """A legal ref that no other task has, whatever the title."""
    return f"kandev/{slug(title) or 'task'}-{re.sub('[^A-Za-z0-9]', '', task_id)[-12:]}"


def add_worktree(
    root: Path,
    folder: ExecutorPath,
    *,
    branch: str,
    base: str,
    lock: Path,
    start: str = "",
    env: Mapping[str, str] | None = None,
    check: Check = always_wanted,
) -> None:
    """Check `branch` out in `folder`, from `start` or `base` if it is new. A failure leaves nothing behind."""
    own = f"refs/heads/{branch}"
    refs = existing_refs(root, own, *branch_refs(base))
    is_new = own not in refs
    source = ["--force", "--", str(folder), branch]  # the folder may have been deleted by hand while git lists it
    if is_new:
        source = [
            "--no-track",
            "-b",
            branch,
            "--",
            str(folder),
            start or (refs[0] if refs else resolve_branch(root, base)),
        ]
    folder.parent.make_folder()
    if folder.exists() and folder.list_folder():
        raise GitError(f"{folder} holds files but is no longer a git worktree. Move them away, then retry.")
    # Git reads every worktree's half-written files while it adds one, so adds to one repository take turns.
    with holding(lock, check):
        _adding_marker(folder).write(b"")
        try:
            git(folder / root, "worktree", "add", "--quiet", *source, env=env)
        except GitError:
            folder.remove()
            try_git(folder / root, "worktree", "remove", "--force", "--force", "--", str(folder))
            if is_new:
                try_git(root, "branch", "-D", "--", branch)
            raise
        finally:
            _adding_marker(folder).remove()


def repair_worktree(root: Path, folder: ExecutorPath) -> None:
    """Link the worktree to its repository again, after that has moved."""
    git(folder / root, "worktree", "repair", "--", str(folder))


def is_half_made(folder: ExecutorPath) -> bool:
    """Return whether Kandev was killed while adding this worktree, so that it may lack files."""
    return _adding_marker(folder).exists()


def _adding_marker(folder: ExecutorPath) -> ExecutorPath:
    return folder.parent / f"{folder.name}.adding"


def remove_worktree(root: Path | None, folder: ExecutorPath, *, lock: Path) -> None:
    """Remove a worktree with all its contents, even if the folder or its repository is gone."""
    # Renamed first, so that a crash leaves it whole or absent.
    leaving = folder.parent / f"{folder.name}.leaving"
    leaving.remove()
    if folder.exists():
        folder.rename(leaving)
    if root:
        with FileLock(lock):
            try_git(folder / root, "worktree", "remove", "--force", "--force", "--", str(folder))
    leaving.remove()
    _adding_marker(folder).remove()
