"""Freeing and deleting a checkout's folder. These functions run git, so call them outside a transaction."""

import logging
from pathlib import Path

from django.db.models import QuerySet
from django.utils import timezone
from filelock import FileLock

from kandev.checkouts import folders
from kandev.checkouts.edits import edited_files
from kandev.checkouts.models import Checkout
from kandev.checkouts.unmerged import unmerged_commits
from kandev.core.records import store
from kandev.errors import Conflict, Refusal
from kandev.executors.paths import ExecutorPath, on_this_machine
from kandev.git import ignored, reachable, saving, updating
from kandev.git.command import git, readable, try_git
from kandev.git.inventory import file_stats, left_out_folders
from kandev.git.worktrees import remove_worktree

logger = logging.getLogger(__name__)

MAX_LEFT_OUT = 200
SAVE_TRIES = 3


def with_worktree() -> QuerySet[Checkout]:
    return Checkout.objects.exclude(path="").exclude(branch="").exclude(repository=None)


def left_in_place() -> QuerySet[Checkout]:
    """Return the checkouts of archived tasks whose worktree has not been freed yet."""
    return with_worktree().filter(task__archived_at__isnull=False, kept_reason="")


def would_leave_out(checkout: Checkout) -> list[str]:
    """Return the rebuildable folders that freeing the worktree would not save."""
    worktree = folders.linked_worktree(checkout)
    return readable(left_out_folders(worktree)) if worktree else []


def free_archived(checkout: Checkout) -> None:
    with folders.lock(checkout.task):
        checkout.refresh_from_db()
        if checkout.task.archived:
            free_folder(checkout)


def free_folder(checkout: Checkout) -> None:
    """Save the work and remove the worktree. If the work cannot be saved, keep the folder and record why.

    The caller holds the task's folder lock, and has made sure that no agent is there.
    """
    if not (checkout.repository and checkout.branch and checkout.path):
        return
    folder = folders.own_folder(checkout)
    try:
        if folder.exists():
            _save(checkout)
        remove_worktree(Path(checkout.repository.local_path), folder, lock=folders.repository_lock(checkout))
        store(checkout, path="", freed_at=timezone.now(), kept_reason="", kept_at=None)
    except (Refusal, OSError) as error:
        keep_folder(checkout, f"its work could not be saved: {error}")


def keep_folder(checkout: Checkout, reason: str) -> None:
    [text] = readable([f"Its folder is kept, as {reason.removesuffix('.')}."])
    logger.info("Task %s: %s", checkout.task_id, text)
    store(checkout, kept_reason=text, kept_at=timezone.now())


def _save(checkout: Checkout) -> None:
    folder = folders.linked_worktree(checkout)
    if folder is None:
        folders.repository_root(checkout)  # says what is wrong with a repository that has gone
        raise Conflict("it is no longer a worktree of its repository")
    try:
        if not any(_saved_unchanged(checkout, folder) for _ in range(SAVE_TRIES)):
            raise Conflict("something keeps writing to it")
    except (Refusal, OSError):
        folders.forget_saved_work(checkout)
        raise


def _saved_unchanged(checkout: Checkout, folder: ExecutorPath) -> bool:
    """Save the work, and return whether no file changed meanwhile. An editor heeds none of Kandev's locks."""
    rebuildable = left_out_folders(folder)
    before = file_stats(folder, rebuildable)
    if reason := saving.why_not_savable(folder, checkout.branch):
        raise Conflict(reason)
    for commit in reachable.left_behind(folder):
        try_git(folder, "update-ref", f"{folders.left_behind_refs(checkout)}/{commit}", commit)  # it may be pruned
    archive = folders.archive_folder(checkout)
    saved, left_out = saving.save_work(folder, folders.saved_ref(checkout), archive, edited_files(checkout))
    store(checkout, saved_work=saved, left_out=left_out[:MAX_LEFT_OUT])
    return file_stats(folder, rebuildable) == before


def free_branch(checkout: Checkout) -> None:
    """Delete the branch of a task without a folder, if all of it is merged. The caller holds the task's folder lock.

    The saved work names the branch's commit, so the branch can be made again. A busy repository raises `Timeout`.
    """
    assert checkout.repository
    root = on_this_machine(checkout.repository.local_path)
    try:
        with FileLock(folders.repository_lock(checkout), blocking=False):  # so that no merge moves the branch
            branch = reachable.refs(root, f"refs/heads/{checkout.branch}").values()
            if set(branch) - {git(root, "rev-parse", f"{checkout.saved_work}^1")} or unmerged_commits(checkout, root):
                raise Conflict("It has later work.")
            store(checkout, branch_freed=True)  # first, since after a crash only this brings the branch back
            if branch:
                git(root, "branch", "-D", "--", checkout.branch)
    except Refusal as refusal:
        logger.info("Kept the branch of task %s: %s", checkout.task_id, refusal.message)
        store(checkout, branch_freed=False, kept_at=timezone.now())


def delete_folder(checkout: Checkout) -> None:
    """Remove the checkout's folder, saved work and branch. The caller holds the task's folder lock."""
    checkout.refresh_from_db()
    root = Path(checkout.repository.local_path) if checkout.repository and checkout.branch else None
    remove_worktree(root, folders.own_folder(checkout), lock=folders.repository_lock(checkout))
    saving.remove_archive(folders.archive_folder(checkout))
    ignored.copied_list(folders.own_folder(checkout)).remove()
    if root:
        based_on_it = Checkout.objects.filter(base_branch=checkout.branch)  # workspaces can share a repository
        # Or the subtasks' work would be merged into a branch that nobody merges.
        based_on_it.filter(task__parent=checkout.task_id).update(base_branch=checkout.base_branch)
        if based_on_it.exists():
            folders.bring_back_branch(checkout)
        else:
            try_git(root, "branch", "-D", "--", checkout.branch)
        own = (folders.saved_ref(checkout), folders.left_behind_refs(checkout), f"{updating.RECORDS}/{checkout.branch}")
        for ref in try_git(root, "for-each-ref", "--format=%(refname)", *own).output.split():
            try_git(root, "update-ref", "-d", ref)
