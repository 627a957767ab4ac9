"""Commit, update from the base and merge. These functions run git, so call them outside a transaction.

Each takes `seen`, the version of the work that the person was shown, and refuses any other version.
"""

from contextlib import suppress

from django.db import OperationalError
from filelock import FileLock

from kandev.accounts.models import User
from kandev.checkouts import folders
from kandev.checkouts.models import Checkout
from kandev.core.records import store
from kandev.errors import Conflict, Refusal
from kandev.executors.paths import ExecutorPath
from kandev.git import merging
from kandev.git.command import git
from kandev.git.commits import commit_all, commit_merge
from kandev.git.repository import resolve_branch
from kandev.review import merge_records
from kandev.review.merge_preview import (
    joined_with_last_merge,
    merge_target,
    predicted_conflicts,
    preview_merge,
)
from kandev.review.reserving import commit_message, commit_without_secrets, reserved_folder
from kandev.review.shown import Seen
from kandev.sessions.models import Message
from kandev.tasks import messaging
from kandev.tasks.models import Task


def commit(checkout: Checkout, message: str = "", *, seen: str | None = None) -> str:
    """Commit all that is uncommitted, and return the commit."""
    with reserved_folder(checkout, own_branch=False) as folder:
        made = commit_all(folder, commit_message(checkout, message), Seen(checkout, folder, seen, "committed").require)
    if not made:
        raise Conflict("There is nothing to commit.", code="no_changes")
    checkout.announce("updated")
    return made


def update_from_base(checkout: Checkout, *, seen: str | None = None) -> bool:
    """Merge the target branch into the task's branch. Return False if that was already up to date."""
    with reserved_folder(checkout) as folder:
        Seen(checkout, folder, seen, "updated").require()
        _skip_finished_parents(checkout)
        _join_last_merge(checkout, folder)
        folders.refresh_base(checkout)
        head, base = git(folder, "rev-parse", "HEAD", resolve_branch(folder, checkout.base_branch)).split()
        if merging.contains(folder, head, base):
            return False
        if not merging.contains(folder, base, head):
            tree = merging.merged_tree(folder, head, base)
            base = commit_merge(folder, tree, [head, base], f"Merge {checkout.base_branch} into {checkout.branch}")
        merging.advance(folder, checkout.branch, head, base)
    checkout.announce("updated")
    return True


def merge(checkout: Checkout, message: str = "", *, squash: bool = True, seen: str | None = None) -> Task:
    """Commit any uncommitted work, merge it all into the base branch, and move the card to the last step."""
    message, merge_commit = commit_message(checkout, message), ""
    try:
        with reserved_folder(checkout, is_merge=True) as folder:
            target, shown = merge_target(checkout), Seen(checkout, folder, seen, "merged")
            shown.require()
            if conflicts := predicted_conflicts(checkout, folder, target):  # so that a conflict commits nothing
                raise merging.MergeConflict(conflicts)
            commit_without_secrets(checkout, folder, message, shown)
            _join_last_merge(checkout, folder)
            merge_commit = _merge_into_target(checkout, folder, target, message, squash=squash)
            merge_records.record_merge(checkout)
            with suppress(Refusal, OSError):  # the merge is done anyway, and the next merge or update tries again
                _join_last_merge(checkout, folder)
    except OperationalError as cause:
        if merge_commit:
            raise merge_records.MergeNotRecorded(target, merge_commit, cause) from cause
        raise
    checkout.refresh_from_db()
    return checkout.task


def _merge_into_target(checkout: Checkout, folder: ExecutorPath, target: str, message: str, *, squash: bool) -> str:
    """Move the target to a new commit that has the task's work, and return that commit."""
    head = git(folder, "rev-parse", "HEAD")  # before the wait for the lock, in which the branch could move
    with FileLock(folders.repository_lock(checkout)):
        base = git(folder, "rev-parse", resolve_branch(folder, target))
        tree = merging.merged_tree(folder, base, head)
        if tree == git(folder, "rev-parse", f"{base}^{{tree}}"):
            raise Conflict(f"There is nothing to merge: “{target}” has all of this work.", code="no_changes")
        commit = commit_merge(folder, tree, [base] if squash else [base, head], message)
        merge_records.record_intent(checkout, target=target, commit=commit, head=head)
        try:
            merging.advance(folder, target, base, commit)
        except Refusal:
            if not merge_records.is_on_base_branch(checkout):  # a hook can hang after the branch has moved
                merge_records.forget_intent(checkout)
                raise
    return commit


def ask_to_resolve(user: User, checkout: Checkout) -> Message:
    if not checkout.branch:
        raise Conflict("This task has no branch of its own, so there is no conflict to resolve.", code="no_branch")
    preview = preview_merge(checkout)
    base = preview.lands_on
    resolve = "resolve each conflict so that the intent of both sides is kept, check that it works"
    if preview.unfinished:
        text = f"Finish the {preview.unfinished} that is under way in your folder: {resolve}, and conclude it."
    elif preview.unresolved:
        text = f"Some files in your folder hold conflicts. Please {resolve}, and commit."
    else:
        text = (
            f"Your branch conflicts with {base}. Commit your work, merge {base} into your branch, {resolve}, "
            "and commit the merge."
        )
    message = messaging.send_message(user, checkout.task, text)
    _skip_finished_parents(checkout)
    return message


def _join_last_merge(checkout: Checkout, folder: ExecutorPath) -> None:
    """Join the branch with the task's last merge, so that later work is compared with it and can undo it."""
    head = git(folder, "rev-parse", "HEAD")
    if (joined := joined_with_last_merge(checkout, folder, head)) != head:
        merging.advance(folder, checkout.branch, head, joined)


def _skip_finished_parents(checkout: Checkout) -> None:
    if (branch := merge_target(checkout)) != checkout.base_branch:
        store(checkout, base_branch=branch)
