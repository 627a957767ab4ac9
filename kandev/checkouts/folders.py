"""The folder in which a task's agent works. These functions run git, so call them outside a transaction."""

import hashlib
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from django.conf import settings
from filelock import FileLock

from kandev.agents.models import ExecutorType
from kandev.checkouts.models import Checkout
from kandev.checkouts.stale_base import refresh_base
from kandev.checkouts.unmerged import bases_of
from kandev.checkouts.warnings import warn
from kandev.core.records import store
from kandev.errors import Conflict, Invalid
from kandev.executors.backends import BACKENDS
from kandev.executors.base import Backend
from kandev.executors.ending import MARKER
from kandev.executors.paths import ExecutorPath, on_this_machine
from kandev.git.command import GitError, named, try_git
from kandev.git.completing import copy_husky, init_submodules, missing_filters
from kandev.git.copying import copy_ignored
from kandev.git.relinking import relink
from kandev.git.repository import current_branch, existing_refs, find_root
from kandev.git.restoring import SET_ASIDE, is_restored, restore_work
from kandev.git.saving import remove_archive
from kandev.git.waiting import Check, always_wanted, holding
from kandev.git.worktrees import add_worktree, branch_name, is_half_made, remove_worktree, run_checkout_hook

if TYPE_CHECKING:
    from kandev.tasks.models import Task


def backend_of(task: "Task") -> Backend:
    """Return the backend that runs the task's commands and has its files."""
    return BACKENDS[task.executor_id]


def own_folder(checkout: Checkout) -> ExecutorPath:
    """Return the path of the checkout's worktree or plain folder, which may not exist yet."""
    return ExecutorPath(backend_of(checkout.task), PurePosixPath(settings.DATA_DIR, "worktrees", checkout.task_id))


def working_folder(checkout: Checkout) -> ExecutorPath | None:
    """Return the folder in which the agent works, or None until that folder is complete."""
    return own_folder(checkout) / checkout.path if checkout.path else None


def archive_folder(checkout: Checkout) -> ExecutorPath:
    """Return the folder that stores the files that git does not, while the task's own is freed."""
    return on_this_machine(settings.DATA_DIR) / "archive" / checkout.task_id


def saved_ref(checkout: Checkout) -> str:
    return f"refs/kandev/saved/{checkout.task_id}"


def left_behind_refs(checkout: Checkout) -> str:
    """Return the prefix of the refs that keep the commits that only a freed worktree remembered."""
    return f"refs/kandev/left-behind/{checkout.task_id}"


def lock(task: "Task") -> FileLock:
    """Return the lock for creating, freeing or committing in the task's folder."""
    return FileLock(Path(settings.DATA_DIR, "locks", f"task-{task.pk}"))


def repository_lock(checkout: Checkout) -> Path:
    """Return the repository's lock file. It is named by folder, since workspaces can share a repository."""
    folder = checkout.repository.local_path if checkout.repository else ""
    return Path(settings.DATA_DIR, "locks", f"repository-{hashlib.sha256(folder.encode()).hexdigest()[:16]}")


def is_worktree(folder: ExecutorPath) -> bool:
    return (folder / ".git").exists() and try_git(folder, "rev-parse", "--git-dir").code == 0


def linked_worktree(checkout: Checkout) -> ExecutorPath | None:
    """Return the checkout's worktree, repaired if its repository has moved, or None if git cannot use it."""
    folder = own_folder(checkout)
    return folder if checkout.repository and relink(folder / checkout.repository.local_path, folder) else None


def has_folder(checkout: Checkout) -> bool:
    """Return whether the checkout has a folder, counting one that is half made or that was freed."""
    return bool(checkout.path or checkout.branch) or own_folder(checkout).exists()


def ensure_folder(checkout: Checkout, check: Check = always_wanted) -> ExecutorPath:
    """The task's worktree, made if it is missing; the user's checkout; or, with no repository, an empty folder."""
    with lock(checkout.task):
        checkout.refresh_from_db(fields=["branch", "path", "saved_work", "prepared", "hook_failed"])
        folder = own_folder(checkout)
        if checkout.repository is None:
            folder.make_folder()
        elif checkout.task.executor_id == ExecutorType.LOCAL:
            folder /= repository_root(checkout)
            if not checkout.path:
                refresh_base(checkout, repository_lock(checkout), check)
        else:
            _ensure_worktree(checkout, folder, check)
        if checkout.path != str(folder):
            store(checkout, path=str(folder))
        return folder


def _discard_half_made(checkout: Checkout) -> None:
    """Remove a worktree whose creation was interrupted. The git process that was adding it may still be running."""
    if is_half_made(folder := own_folder(checkout)):
        folder.backend.end_processes(_git_marker(checkout))
        remove_worktree(_root(checkout), folder, lock=repository_lock(checkout))


def _git_marker(checkout: Checkout) -> str:
    return f"worktree-{checkout.task_id}"


def _ensure_worktree(checkout: Checkout, folder: ExecutorPath, check: Check) -> None:
    _discard_half_made(checkout)
    missing = not (folder / ".git").exists()
    if missing:
        _add_worktree(checkout, folder, check)
    elif not is_worktree(folder) and not relink(folder / repository_root(checkout), folder):
        raise Conflict(f"{folder} is no longer a worktree of {_root(checkout)}.", code="repository_unusable")
    if not checkout.branch:  # the server stopped right after it made the worktree
        store(checkout, branch=current_branch(folder))
    if checkout.path:
        if checkout.saved_work:  # freeing stopped before it removed the folder, which may be newer by now
            forget_saved_work(checkout)
        return

    def fetch_submodules() -> None:
        warn(checkout, "submodule_missing", init_submodules(folder, lock=repository_lock(checkout), check=check))

    if not checkout.saved_work:
        fetch_submodules()
    elif not is_restored(folder):
        _restore(checkout, folder, fetch_submodules)
    assert checkout.repository
    warn(checkout, "not_copied", copy_ignored(on_this_machine(_root(checkout)), folder, checkout.repository.copy_files))
    copy_husky(on_this_machine(_root(checkout)), folder)
    warn(checkout, "filter_missing", missing_filters(folder))
    if not checkout.repository.setup_script.strip():
        retry_checkout_hook(checkout, check)
    store(checkout, path=str(folder), freed_at=None, kept_reason="", kept_at=None)
    if checkout.saved_work:
        forget_saved_work(checkout)


def retry_checkout_hook(checkout: Checkout, check: Check = always_wanted) -> None:
    """Run a `post-checkout` hook that failed once more, now that the folder is set up. Warn if it fails again."""
    if not checkout.hook_failed:
        return
    folder = own_folder(checkout)
    try:
        said = run_checkout_hook(folder / _root(checkout), folder, check=check)
    except GitError as error:
        said = error.message
    if said:
        _warn_of_hook(checkout, said)
    store(checkout, hook_failed=False)


def _warn_of_hook(checkout: Checkout, said: str) -> None:
    warn(checkout, "hook_failed", [f"The repository's post-checkout hook failed. The task goes on.\n\n{said}"])


def _add_worktree(checkout: Checkout, folder: ExecutorPath, check: Check) -> None:
    if not checkout.branch:
        _follow_parent(checkout, check)
        refresh_base(checkout, repository_lock(checkout), check)
    store(checkout, path="", prepared=False)  # it has a path again once it is complete
    for base in bases_of(checkout):
        bring_back_branch(base, check)
    branch = checkout.branch or branch_name(checkout.task.title, checkout.task_id)
    hook_said = add_worktree(
        _root(checkout),
        folder,
        branch=branch,
        base=checkout.base_branch,
        start=checkout.saved_work and f"{checkout.saved_work}^1",
        lock=repository_lock(checkout),
        env={MARKER: _git_marker(checkout)},
        check=check,
    )
    # Run again over restored work, the hook could overwrite it.
    store(checkout, branch=branch, branch_freed=False, hook_failed=bool(hook_said and not checkout.saved_work))
    if hook_said and checkout.saved_work:
        _warn_of_hook(checkout, hook_said)


def bring_back_branch(checkout: Checkout, check: Check = always_wanted) -> None:
    """Create the branch of a freed task again, for a task that is based on it."""
    if checkout.repository and checkout.saved_work and checkout.branch_freed:
        root = Path(checkout.repository.local_path)
        with holding(repository_lock(checkout), check):
            try_git(root, "branch", "--no-track", "--", checkout.branch, f"{checkout.saved_work}^1")
            if existing_refs(root, f"refs/heads/{checkout.branch}"):
                store(checkout, branch_freed=False)


def _follow_parent(checkout: Checkout, check: Check) -> None:
    """Use the parent's branch as the base, for a subtask that was created before its parent had a branch."""
    parent = _parent(checkout) if checkout.base_follows_parent else None
    if parent is None:
        return
    if parent.task.busy and parent.task.executor_id != ExecutorType.LOCAL:  # the two may be starting side by side
        ensure_folder(parent, check)
    if parent.branch:
        store(checkout, base_branch=parent.branch)


def _parent(checkout: Checkout) -> Checkout | None:
    """The parent task's checkout of the same repository."""
    if parent_id := checkout.task.parent_id:
        return Checkout.objects.filter(task=parent_id, repository=checkout.repository_id).first()
    return None


def _restore(checkout: Checkout, folder: ExecutorPath, fetch_submodules: Callable[[], None]) -> None:
    restored = restore_work(folder, checkout.saved_work, archive_folder(checkout), fetch_submodules)
    moved = "The branch moved on while this task had no folder"
    if restored.conflicts:
        text = f"{moved}, so these hold conflict markers: {named(restored.conflicts)}."
        warn(checkout, "restored_with_conflicts", [text])
    if restored.set_aside:
        text = f"{moved}, so the task's own copies of these are in {SET_ASIDE}/: {named(restored.set_aside)}."
        warn(checkout, "restored_aside", [text])


def forget_saved_work(checkout: Checkout) -> None:
    """Drop the saved work of a checkout whose folder has all of it."""
    if checkout.saved_work:
        store(checkout, saved_work="", left_out=[])
    remove_archive(archive_folder(checkout))


def _root(checkout: Checkout) -> Path:
    """As `repository_root`, but without running git where the folder plainly is a repository."""
    assert checkout.repository
    root = Path(checkout.repository.local_path)
    return root if on_this_machine(root / ".git" / "HEAD").is_file() else repository_root(checkout)


def repository_root(checkout: Checkout) -> Path:
    """The user's own checkout of the task's repository."""
    assert checkout.repository
    try:
        return find_root(checkout.repository.local_path)
    except Invalid as refusal:
        raise Conflict(f"The task's repository cannot be used. {refusal.message}", code="repository_unusable") from None
