"""A task's own branch and checkout."""

import re
import shutil
import unicodedata
from collections.abc import Mapping
from pathlib import Path

from filelock import FileLock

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
    folder: Path,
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
    folder.parent.mkdir(parents=True, exist_ok=True)
    if folder.exists() and any(folder.iterdir()):
        raise GitError(f"{folder} holds files but is no longer a git worktree. Move them away, then retry.")
    # Git reads every worktree's half-written files while it adds one, so adds to one repository take turns.
    with holding(lock, check):
        _adding(folder).touch()
        try:
            git(root, "worktree", "add", "--quiet", *source, env=env)
        except GitError:
            shutil.rmtree(folder, ignore_errors=True)
            try_git(root, "worktree", "remove", "--force", "--force", "--", str(folder))
            if is_new:
                try_git(root, "branch", "-D", "--", branch)
            raise
        finally:
            _adding(folder).unlink()


def is_half_made(folder: Path) -> bool:
    """Kandev was killed while it added this worktree, so the folder may look like one and lack files."""
    return _adding(folder).exists()


def _adding(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.adding")


def remove_worktree(root: Path | None, folder: Path, *, lock: Path) -> None:
    """Whatever it holds, and also where it or its repository is gone."""
    # Renamed first, so that a crash leaves it whole or absent.
    leaving = folder.with_name(f"{folder.name}.leaving")
    shutil.rmtree(leaving, ignore_errors=True)
    if folder.exists():
        folder.rename(leaving)
    if root:
        with FileLock(lock):
            try_git(root, "worktree", "remove", "--force", "--force", "--", str(folder))
    shutil.rmtree(leaving, ignore_errors=True)
    _adding(folder).unlink(missing_ok=True)
