"""Freeing and deleting a checkout's folder. These functions run git, so call them outside a transaction."""

import logging
from pathlib import Path

from django.db.models import QuerySet

from kandev.checkouts import folders
from kandev.checkouts.models import Checkout
from kandev.core.records import store
from kandev.errors import Conflict, Refusal
from kandev.git import ignored, saving
from kandev.git.command import try_git
from kandev.git.worktrees import remove_worktree

logger = logging.getLogger(__name__)


def left_in_place() -> QuerySet[Checkout]:
    """Return the checkouts of archived tasks whose worktree has not been freed yet."""
    return Checkout.objects.filter(task__archived_at__isnull=False, kept_reason="").exclude(path="").exclude(branch="")


def free_folder(checkout: Checkout) -> None:
    """Save an archived task's work and remove its worktree. If the work cannot be saved, keep it and record why."""
    with folders.lock(checkout.task):
        checkout.refresh_from_db()
        folder = folders.own_folder(checkout)
        if not (checkout.task.archived and checkout.repository and checkout.branch and checkout.path):
            return
        try:
            if folder.exists():
                if reason := saving.why_not_savable(folder, checkout.branch):
                    raise Conflict(reason)
                # A restore that was cut short leaves less here than what was saved before.
                saved = checkout.saved_work or saving.save_work(folder, folders.saved_ref(checkout))
                folder.copy_files(ignored.worth_keeping(folder), folders.archive_folder(checkout))
                store(checkout, saved_work=saved)
            remove_worktree(Path(checkout.repository.local_path), folder, lock=folders.repository_lock(checkout))
            store(checkout, path="", kept_reason="")
        except (Refusal, OSError) as error:
            logger.info("Kept the folder of task %s: %s", checkout.task_id, error)
            store(checkout, kept_reason=f"Its folder is kept, as its work could not be saved: {error}")


def delete_folder(checkout: Checkout) -> None:
    """Remove the checkout's folder, saved work and branch. The caller holds the task's folder lock."""
    checkout.refresh_from_db()
    root = Path(checkout.repository.local_path) if checkout.repository and checkout.branch else None
    remove_worktree(root, folders.own_folder(checkout), lock=folders.repository_lock(checkout))
    folders.archive_folder(checkout).remove()
    ignored.copied_list(folders.own_folder(checkout)).remove()
    if root:
        try_git(root, "update-ref", "-d", folders.saved_ref(checkout))
        based_on_it = Checkout.objects.filter(repository=checkout.repository, base_branch=checkout.branch)
        # Or the subtasks' work would be merged into a branch that nobody merges.
        based_on_it.filter(task__parent=checkout.task_id).update(base_branch=checkout.base_branch)
        if not based_on_it.exists():
            try_git(root, "branch", "-D", "--", checkout.branch)
