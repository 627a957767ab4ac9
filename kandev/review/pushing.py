"""Pushes a task's branch, and brings in what others pushed to it. This runs git, so call it outside a transaction."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import dropwhile

from kandev.checkouts.models import Checkout
from kandev.checkouts.unmerged import bases_of
from kandev.core.records import store
from kandev.errors import Conflict, Refusal
from kandev.executors.paths import ExecutorPath
from kandev.git import forges, merging, pushing, updating
from kandev.git.command import git, named
from kandev.git.commits import unfinished_operation, unresolved_files
from kandev.git.comparing import Base
from kandev.git.failures import Failure
from kandev.git.remotes import RemoteBranch, describe_commits, push_remote, remote_commit, upstream_of
from kandev.review.changes import Work
from kandev.review.reserving import checked_text, commit_message, commit_without_secrets, reserved_folder
from kandev.review.shown import Seen
from kandev.review.targets import merge_target


@dataclass(frozen=True)
class PullRequest:
    """What a pull request for the task would be, by the last fetch."""

    base: RemoteBranch
    instead_of: str  # the task's own base, if the remote lacks that
    other_commits: list[str]  # what it holds besides the task's changes


def push(
    checkout: Checkout,
    title: str = "",
    body: str = "",
    branch: str = "",
    *,
    replace: str = "",
    seen: str | None = None,
    allow_conflict_markers: bool = False,
) -> str:
    """Commit what is uncommitted and push the branch. Return the address of the pull request form, if there is one.

    `replace` is the remote's commit from a `branch_rewritten` refusal, which the person agreed to overwrite.
    """
    body, replace = checked_text(body, "body"), checked_text(replace, "replace")
    with reserved_folder(checkout) as folder:
        to = _destination(checkout, folder, checked_text(branch, "branch").strip())
        shown = Seen(checkout, folder, seen, "pushed", pushes=True, allow_conflict_markers=allow_conflict_markers)
        commit_without_secrets(checkout, folder, commit_message(checkout, title), shown)
        is_new = to.branch not in (checkout.pushed_branch, checkout.branch)
        try:
            pushing.push(folder, checkout.branch, to, is_new=is_new, replace=replace)
        except pushing.RemoteAhead:
            store(checkout, pushed_branch=to.branch)  # the agent may have made the first push
            raise
        store(checkout, pushed_branch=to.branch)
        base = _pull_request_base(checkout, folder, to.remote, ask_remote=True)[0]
        return forges.pull_request_form(folder, head=to, base=base, title=title or checkout.task.title, body=body)


def pull(checkout: Checkout) -> list[str]:
    """Merge the commits of the task's branch on the remote into its own, and return them. Uncommitted work stays."""
    with reserved_folder(checkout) as folder:
        source = _destination(checkout, folder)
        if not (new := pushing.fetch_pushed(folder, source)):
            raise Conflict(f"The remote has no branch “{source.branch}”, so there is nothing to bring in.")
        head = git(folder, "rev-parse", "HEAD")
        if not (commits := describe_commits(folder, f"{head}..{new}")):
            return []
        if unfinished_operation(folder) or unresolved_files(folder):
            raise Conflict("A merge is unfinished in the task's folder. Commit it first.", code="unresolved")
        try:
            theirs = Base(tip=new, onto=new, taken=[], remote_branch="", diverged=False, squashed=[], dropped=[])
            updating.update(folder, checkout.branch, theirs, f"Merge remote-tracking branch '{source}'")
        except merging.MergeConflict as conflict:
            raise _conflict_with(source, conflict.files) from None
    checkout.announce("updated")
    return commits


def preview_pull_request(checkout: Checkout, work: Work) -> PullRequest:
    folder = work.folder
    base, is_own = _pull_request_base(checkout, folder, _destination(checkout, folder).remote)
    tip = remote_commit(folder, base)
    others = describe_commits(folder, *work.comparison.starts, f"^{tip}") if tip else []
    return PullRequest(base, "" if is_own else work.target, others)


def _destination(checkout: Checkout, folder: ExecutorPath, name: str = "") -> RemoteBranch:
    remote = push_remote(folder, checkout.branch, merge_target(checkout))
    return RemoteBranch(remote, name or checkout.pushed_branch or checkout.branch)


def _pull_request_base(
    checkout: Checkout, folder: ExecutorPath, remote: str, *, ask_remote: bool = False
) -> tuple[RemoteBranch, bool]:
    """Return the nearest of the task's bases that the remote has, and whether that is the task's own base."""
    assert checkout.repository
    name = target = merge_target(checkout)
    for parent in dropwhile(lambda base: base.branch != target, bases_of(checkout)):
        pushed = _destination(parent, folder)
        if pushed.remote == remote and _still_exists(folder, pushed, ask_remote):
            return pushed, name == target
        name = parent.base_branch
    for candidate in (name, checkout.repository.default_branch):
        for found in (upstream_of(folder, candidate), RemoteBranch(remote, candidate)):
            if found and remote_commit(folder, found):
                return found, candidate == target
    return RemoteBranch(remote, name), name == target  # nothing was ever fetched


def _still_exists(folder: ExecutorPath, branch: RemoteBranch, ask_remote: bool) -> bool:
    if ask_remote:  # a forge deletes a branch once its pull request is merged
        with suppress(Refusal):
            return bool(pushing.fetch_pushed(folder, branch))
    return bool(remote_commit(folder, branch))


def _conflict_with(source: RemoteBranch, files: list[str]) -> Failure:
    return Failure(
        f"This branch and {source} changed the same lines of {named(files)}. Nothing was brought in.",
        code="merge_conflict",
        fix=f"Your branch conflicts with {source}, which is fetched. Commit your work, merge {source} into your "
        "branch, resolve each conflict so that the intent of both sides is kept, and commit the merge.",
        files=files,
    )
