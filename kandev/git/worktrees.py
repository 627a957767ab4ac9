"""A task's own branch and worktree.

Git links the two folders by their paths, so it runs in the repository as the worktree's backend sees that.
"""

import re
import unicodedata
from collections.abc import Mapping
from pathlib import Path

from filelock import FileLock

from kandev.executors.paths import ExecutorPath
from kandev.executors.process import Finished
from kandev.git.command import GitError, git, try_git
from kandev.git.crypt import GIT_CRYPT_KEYS, link_keys
from kandev.git.failures import printed
from kandev.git.repository import branch_refs, existing_refs, git_dir, resolve_branch
from kandev.git.snapshots import cache_folder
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
) -> str:
    """Check `branch` out in `folder`, from `start` or `base` if it is new. A failure leaves nothing behind.

    A failing `post-checkout` hook is not such a failure. Return what it said, or "" if it did not fail.
    """
    folder.parent.make_folder()
    if folder.exists() and folder.list_folder():
        raise GitError(f"{folder} holds files but is no longer a git worktree. Move them away, then retry.")
    # Git reads every worktree's half-written files while it adds one, so adds to one repository take turns.
    with holding(lock, check):
        refs = existing_refs(root, f"refs/heads/{branch}", *branch_refs(base))
        if is_new := f"refs/heads/{branch}" not in refs:
            start = start or (refs[0] if refs else resolve_branch(root, base))
            source = ["--no-track", "-b", branch, "--", str(folder), start]
        else:
            source = ["--force", "--", str(folder), branch]  # the folder may have been deleted while git lists it
        _adding_marker(folder).write(b"")
        try:
            return _add(folder / root, folder, source, env)
        except GitError:
            folder.remove()
            try_git(folder / root, "worktree", "remove", "--force", "--force", "--", str(folder))
            if is_new:
                try_git(root, "branch", "-D", "--", branch)
            raise
        finally:
            _adding_marker(folder).remove()


def _add(root: ExecutorPath, folder: ExecutorPath, source: list[str], env: Mapping[str, str] | None) -> str:
    shared = root / ".git" if (root / ".git").is_dir() else git_dir(root)
    if (shared / GIT_CRYPT_KEYS).is_dir():
        git(root, "worktree", "add", "--quiet", "--no-checkout", *source, env=env)
        link_keys(shared, git_dir(folder))
        git(folder, "read-tree", "--reset", "-u", "--no-recurse-submodules", "HEAD", env=env)
        return run_checkout_hook(root, folder, env)
    done = try_git(root, "worktree", "add", "--quiet", *source, env=env)
    # Git removes a worktree that it could not fill, and keeps one whose hook then failed.
    if done.code and not ((folder / ".git").exists() and _is_filled(git_dir(folder))):
        raise GitError(f"git worktree failed in {root}: {done.errors.strip()[-2000:]}")
    return _hook_failure(done)


def _is_filled(own: ExecutorPath) -> bool:
    return own.kinds(["index", "locked"]) == ["file", ""]


def run_checkout_hook(
    root: ExecutorPath, folder: ExecutorPath, env: Mapping[str, str] | None = None, check: Check = always_wanted
) -> str:
    """Run the `post-checkout` hook as adding the worktree does. Return what it said if it failed, else ""."""
    hooks = git(root, "rev-parse", "--path-format=absolute", "--git-path", "hooks")
    head = git(folder, "rev-parse", "HEAD")
    run = ("-c", f"core.hooksPath={hooks}", "hook", "run", "--ignore-missing", "post-checkout")
    return _hook_failure(try_git(folder, *run, "--", "0" * len(head), head, "1", env=env, watch=lambda _: check()))


def _hook_failure(done: Finished) -> str:
    said = printed(done)[-2000:]
    return (said or f"It printed nothing, and exited with code {done.code}.") if done.code else ""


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
    cache_folder(folder).remove()
    _adding_marker(folder).remove()
