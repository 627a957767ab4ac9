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
from kandev.git import merging, updating
from kandev.git.command import git, named
from kandev.git.commits import commit_all, commit_merge, commit_tree, unfinished_operation, unresolved_files
from kandev.git.comparing import Comparison, Proposal, compare, read_base
from kandev.git.merge_hooks import run_after_merge
from kandev.review import base_branch, merge_records
from kandev.review.changes import work_of
from kandev.review.merge_preview import preview_merge
from kandev.review.reserving import commit_message, commit_without_secrets, reserved_folder
from kandev.review.shown import Seen
from kandev.review.targets import merge_target, proposal
from kandev.sessions.models import Message
from kandev.tasks import messaging
from kandev.tasks.models import Task


def commit(
    checkout: Checkout, message: str = "", *, seen: str | None = None, allow_conflict_markers: bool = False
) -> str:
    """Commit all that is uncommitted, and return the commit."""
    with reserved_folder(checkout, own_branch=False) as folder:
        shown = Seen(checkout, folder, seen, "committed", allow_conflict_markers=allow_conflict_markers)
        made = commit_all(folder, commit_message(checkout, message), shown.require)
    if not made:
        raise Conflict("There is nothing to commit.", code="no_changes")
    checkout.announce("updated")
    return made


def update_from_base(checkout: Checkout, *, seen: str | None = None) -> bool:
    """Merge the target branch into the task's branch. Return False if that was already up to date."""
    with reserved_folder(checkout) as folder:
        shown = Seen(checkout, folder, seen, "updated")
        shown.require()
        if unfinished_operation(folder) or unresolved_files(folder):
            raise Conflict(
                "A merge is unfinished in the task's folder. Commit it, or ask the agent to resolve it.",
                code="unresolved",
            )
        work = _committed_work(checkout, folder)  # while it still knows the finished parents
        if work.target != checkout.base_branch and shown.work and (conflicts := shown.work.comparison.conflicts):
            raise merging.MergeConflict(conflicts)
        _skip_finished_parents(checkout)
        base_branch.fetch_for_update(checkout)
        base = read_base(folder, work)
        if is_behind := not merging.contains(folder, work.heads[0], base.tip):
            updating.update(folder, checkout.branch, base, f"Merge {work.target} into {checkout.branch}")
    if not is_behind:
        base_branch.require_up_to_date(checkout)
    checkout.announce("updated")
    return is_behind


def merge(
    checkout: Checkout,
    message: str = "",
    *,
    squash: bool = True,
    seen: str | None = None,
    allow_conflict_markers: bool = False,
) -> Task:
    """Commit any uncommitted work, merge it all into the base branch, and move the card to the last step."""
    message, merge_commit = commit_message(checkout, message), ""
    try:
        with reserved_folder(checkout, is_merge=True) as folder:
            target = merge_target(checkout)
            shown = Seen(checkout, folder, seen, "merged", allow_conflict_markers=allow_conflict_markers)
            shown.require()
            if shown.work:  # so that a refusal commits nothing
                _require_mergeable(shown.work.proposal, shown.work.comparison, squash=squash)
            commit_without_secrets(checkout, folder, message, shown)
            merge_commit = _merge_into_target(checkout, folder, shown, message, squash=squash)
            merge_records.record_merge(checkout)
            with suppress(Refusal, OSError):  # the merge is done anyway, and later ones are right without this
                _join_merge(checkout, folder)
            with suppress(Refusal, OSError):  # as in git, these hooks cannot undo the merge
                run_after_merge(folder, target, merging.checkouts_of(folder, target), squash=squash)
    except OperationalError as cause:
        if merge_commit:
            raise merge_records.MergeNotRecorded(target, merge_commit, cause) from cause
        raise
    checkout.refresh_from_db()
    return checkout.task


def _committed_work(checkout: Checkout, folder: ExecutorPath) -> Proposal:
    head = git(folder, "rev-parse", "HEAD")
    return proposal(checkout, git(folder, "rev-parse", f"{head}^{{tree}}"), [head])


def _require_mergeable(work: Proposal, comparison: Comparison, *, squash: bool) -> None:
    base = comparison.base
    if comparison.reconciles and squash:
        raise Conflict(
            f"This work joins “{work.target}” and {base.remote_branch}, which have diverged. A squash would put the "
            "commits of others under your name. Nothing was merged. Merge it with its commits kept.",
            code="base_diverged",
        )
    if base.diverged and not comparison.reconciles:
        raise Conflict(
            f"This work has commits from {base.remote_branch} that “{work.target}” lacks, and the two have diverged. "
            f"Nothing was merged. Merge {base.remote_branch} into “{work.target}” first.",
            code="base_diverged",
        )
    if comparison.conflicts:
        raise merging.MergeConflict(comparison.conflicts)
    if base.dropped and not squash:
        raise Conflict(
            f"“{work.target}” was rewritten after this work began, and keeping the work's commits would bring the old "
            "ones back. Nothing was merged. Squash it, or ask the agent to rebase it.",
            code="base_rewritten",
        )


def _merge_into_target(checkout: Checkout, folder: ExecutorPath, shown: Seen, message: str, *, squash: bool) -> str:
    """Move the target to a new commit that has the task's work, and return that commit."""
    work = _committed_work(checkout, folder)  # before the wait for the lock, in which the branch could move
    [head], target = work.heads, work.target
    lock = folders.repository_lock(checkout)
    with FileLock(lock.with_suffix(".merge")):  # merges take turns, and their hooks delay no task's start
        comparison = compare(folder, work, exact=True)
        base = comparison.base
        _require_mergeable(work, comparison, squash=squash)
        if comparison.tree == git(folder, "rev-parse", f"{base.onto}^{{tree}}"):
            holder = base.remote_branch or target
            raise Conflict(f"There is nothing to merge: “{holder}” has all of this work.", code="no_changes")
        shown.require_outcome(comparison)
        parents = [base.onto] if squash else [base.onto, head]
        commit = commit_merge(folder, comparison.tree, parents, message, branch=target)
        merge_records.record_intent(checkout, target=target, commit=commit, head=head)
        try:
            with FileLock(lock):
                merging.advance(folder, target, base.tip, commit, reason=merging.merge_reason(checkout.branch))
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
    elif preview.other_branch:
        text = (
            f"Your folder is not on this task's branch, {checkout.branch}. Bring all of your work to that branch, "
            "and leave it checked out."
        )
    elif preview.inner_repositories and not (preview.conflicts or preview.conflict_markers):
        text = (
            f"A commit would leave out the work in {named(preview.inner_repositories)}, since each is a git "
            "repository of its own. If you created it and its files belong to this project, remove its .git folder. "
            "Otherwise commit the work there, and ask me before you push it."
        )
    elif preview.conflict_markers and not preview.conflicts:
        text = f"There are conflict markers in {named(preview.conflict_markers)}. Please {resolve}, and commit."
    elif preview.dropped_commits and (work := work_of(checkout)):
        text = (
            f"{base} was rewritten after you began. Commit your work, move your own commits with "
            f"`git rebase --onto {base} {work.base.dropped[0]}`, {resolve}, and finish the rebase."
        )
    else:
        text = (
            f"Your branch conflicts with {base}. Commit your work, merge {base} into your branch, {resolve}, "
            "and commit the merge."
        )
    if preview.unfinished and preview.conflict_markers:
        text += f" There are still conflict markers in {named(preview.conflict_markers)}."
    return messaging.send_message(user, checkout.task, text)


def _join_merge(checkout: Checkout, folder: ExecutorPath) -> None:
    """Bring the merge into the task's branch, so that the agent's own git also sees the work as merged."""
    head, joined = checkout.merged_head, checkout.merged_commit
    if not merging.contains(folder, joined, head):  # squashed
        message = f"Merge {checkout.base_branch} into {checkout.branch}"
        joined = commit_tree(folder, f"{joined}^{{tree}}", [head, joined], message)
    merging.advance(folder, checkout.branch, head, joined, hooks=False)


def _skip_finished_parents(checkout: Checkout) -> None:
    if (branch := merge_target(checkout)) != checkout.base_branch:
        store(checkout, base_branch=branch)
