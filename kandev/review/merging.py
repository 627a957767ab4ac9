"""Commit, update from the base, merge and push. These functions run git, so call them outside a transaction.

Each takes `seen`, the version of the work that the person was shown, and refuses any other version.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db import OperationalError
from filelock import FileLock

from kandev.accounts.models import User
from kandev.checkouts import folders
from kandev.checkouts.models import Checkout
from kandev.core.records import store, text_problem
from kandev.errors import Conflict, Invalid, Refusal
from kandev.executors.paths import ExecutorPath
from kandev.git import forges, merging
from kandev.git.command import git, git_names
from kandev.git.commits import commit_all, commit_tree, unfinished_operation
from kandev.git.ignored import copied
from kandev.git.repository import current_branch, resolve_branch
from kandev.git.saving import inner_work
from kandev.review import merge_records
from kandev.review.merge_preview import (
    joined_with_last_merge,
    merge_target,
    predicted_conflicts,
    preview_merge,
)
from kandev.review.shown import Seen
from kandev.sessions.models import Message
from kandev.tasks import git_work, messaging
from kandev.tasks.models import Task


def commit(checkout: Checkout, message: str = "", *, seen: str | None = None) -> str:
    """Commit all that is uncommitted, and return the commit."""
    with _reserved_folder(checkout, own_branch=False) as folder:
        made = commit_all(folder, _message(checkout, message), Seen(checkout, folder, seen, "committed").require)
    if not made:
        raise Conflict("There is nothing to commit.", code="no_changes")
    checkout.announce("updated")
    return made


def update_from_base(checkout: Checkout, *, seen: str | None = None) -> bool:
    """Merge the target branch into the task's branch. Return False if that was already up to date."""
    with _reserved_folder(checkout) as folder:
        Seen(checkout, folder, seen, "updated").require()
        _skip_finished_parents(checkout)
        _join_last_merge(checkout, folder)
        folders.refresh_base(checkout)
        head, base = git(folder, "rev-parse", "HEAD", resolve_branch(folder, checkout.base_branch)).split()
        if merging.contains(folder, head, base):
            return False
        if not merging.contains(folder, base, head):
            tree = merging.merged_tree(folder, head, base)
            base = commit_tree(folder, tree, [head, base], f"Merge {checkout.base_branch} into {checkout.branch}")
        merging.advance(folder, checkout.branch, head, base)
    checkout.announce("updated")
    return True


def merge(checkout: Checkout, message: str = "", *, squash: bool = True, seen: str | None = None) -> Task:
    """Commit any uncommitted work, merge it all into the base branch, and move the card to the last step."""
    message, merge_commit = _message(checkout, message), ""
    try:
        with _reserved_folder(checkout, is_merge=True) as folder:
            target, shown = merge_target(checkout), Seen(checkout, folder, seen, "merged")
            shown.require()
            if conflicts := predicted_conflicts(checkout, folder, target):  # so that a conflict commits nothing
                raise merging.MergeConflict(conflicts)
            _commit_without_secrets(checkout, folder, message, shown)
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
        commit = commit_tree(folder, tree, [base] if squash else [base, head], message)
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


def push(checkout: Checkout, title: str = "", body: str = "", branch: str = "", *, seen: str | None = None) -> str:
    """Commit what is uncommitted and push the branch. Returns the address of the pull request form, if there is one."""
    with _reserved_folder(checkout) as folder:
        forges.remote_of(folder)
        _commit_without_secrets(
            checkout, folder, _message(checkout, title), Seen(checkout, folder, seen, "pushed", pushes=True)
        )
        to = _checked(branch, "branch").strip() or checkout.pushed_branch or checkout.branch
        forges.push(folder, checkout.branch, to, is_new=to not in (checkout.pushed_branch, checkout.branch))
        store(checkout, pushed_branch=to)
        return forges.pull_request_form(
            folder,
            branch=to,
            base=checkout.base_branch,
            title=title or checkout.task.title,
            body=_checked(body, "body"),
        )


@contextmanager
def _reserved_folder(checkout: Checkout, *, own_branch: bool = True, is_merge: bool = False) -> Iterator[ExecutorPath]:
    """Reserve the task's folder for a git operation, and yield it. Refuse if the agent is working."""
    merge_records.recover_merge(checkout)
    _require_no_agent(checkout)
    if checkout.repository is None or not (checkout.path or checkout.branch):
        raise Conflict("This task has no changes yet. Start it in a repository first.", code="no_changes")
    if own_branch and not checkout.branch:
        raise Conflict(
            "This task works in your own checkout, so it has no branch of its own. Commit there.", code="no_branch"
        )
    folder = folders.ensure_folder(checkout)
    with git_work.reserved(checkout.task, merging=is_merge):
        checkout.refresh_from_db()
        if inner := inner_work(folder):
            raise Conflict(
                f"{merging.named(inner)} is a git repository with work of its own, which a commit would leave out. "
                "Ask the agent to push that work, or to remove the inner .git folder."
            )
        if (operation := unfinished_operation(folder)) not in ("", "merge"):
            raise Conflict(f"The task's folder is in the middle of a {operation}. Ask the agent to finish it.")
        if own_branch and (now := current_branch(folder)) != checkout.branch:
            raise Conflict(
                f"The task's folder is on {now or 'no branch'}. Ask the agent to bring its work to {checkout.branch}."
            )
        yield folder


def _require_no_agent(checkout: Checkout) -> None:
    checkout.refresh_from_db()
    git_work.require_no_agent(checkout.task)


def _commit_without_secrets(checkout: Checkout, folder: ExecutorPath, message: str, shown: Seen) -> None:
    """Commit, then refuse if any commit on the branch contains a copied file, which may be secret."""
    commit_all(folder, message, shown.require)
    shown.require(git(folder, "rev-parse", "HEAD^{tree}"))  # again, since a hook can add to the commit
    if secrets := set(copied(folder)):
        unshared = f"{resolve_branch(folder, checkout.base_branch)}..HEAD"
        if found := secrets.intersection(
            git_names(folder, "log", "--format=", "--name-only", "--no-renames", unshared, "--")
        ):
            names = merging.named(sorted(name.decode(errors="replace") for name in found))
            raise Conflict(
                f"A commit on this branch holds {names}, which was copied in and may be secret. "
                "Ask the agent to take it out of the branch's history."
            )


def _join_last_merge(checkout: Checkout, folder: ExecutorPath) -> None:
    """Join the branch with the task's last merge, so that later work is compared with it and can undo it."""
    head = git(folder, "rev-parse", "HEAD")
    if (joined := joined_with_last_merge(checkout, folder, head)) != head:
        merging.advance(folder, checkout.branch, head, joined)


def _skip_finished_parents(checkout: Checkout) -> None:
    if (branch := merge_target(checkout)) != checkout.base_branch:
        store(checkout, base_branch=branch)


def _message(checkout: Checkout, given: str) -> str:
    return _checked(given, "message").replace("\r\n", "\n").strip() or checkout.task.title


def _checked(text: str, field: str) -> str:
    if problem := text_problem(text):
        raise Invalid(problem, field=field)
    return text
