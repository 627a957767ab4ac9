"""Brings a task's base branch up to date with its remote, and publishes a clone's. Call these outside a transaction."""

from filelock import FileLock

from kandev.checkouts import folders
from kandev.checkouts.bases import Base, BaseStatus, find_base
from kandev.checkouts.models import Checkout
from kandev.core.versions import require_seen
from kandev.errors import Conflict
from kandev.executors.paths import on_this_machine
from kandev.git import fetching, forges, merging, pushing
from kandev.git.command import git, named, try_git
from kandev.git.commits import commit_merge, unfinished_operation
from kandev.git.failures import Failure, printed
from kandev.git.remotes import RemoteBranch, describe_commits, push_remote
from kandev.review.reserving import checked_text
from kandev.review.targets import merge_target


def base_of(checkout: Checkout) -> Base | None:
    return find_base(checkout, merge_target(checkout), lock=folders.repository_lock(checkout))


def unpublished_commits(base: Base, status: BaseStatus) -> list[str]:
    """Return the commits that only Kandev's clone has. In the user's own repository, pushing is theirs to do."""
    return _own_commits(base, status) if base.is_clone and status.ahead and not status.rewritten else []


def dropped_commits(base: Base, status: BaseStatus) -> list[str]:
    """Return the commits that a forced push took off the remote, and that a reset would take off the branch."""
    return _own_commits(base, status) if status.rewritten else []


def _own_commits(base: Base, status: BaseStatus) -> list[str]:
    return describe_commits(base.root, f"{status.remote_commit}..{status.local_commit}")


def merge_note(checkout: Checkout) -> str:
    """Say what a merge leaves undone."""
    base = base_of(checkout) if checkout.repository and checkout.repository.is_clone else None
    return f"Only Kandev's clone has changed: push {base.branch} to publish it." if base else ""


def fetch_for_update(checkout: Checkout) -> None:
    """Bring a clone's base branch up to date, so that Update has the remote's commits to merge."""
    if (base := base_of(checkout)) and base.is_clone:
        base.fetch(max_age=0).wait(fetching.FETCH_SECONDS)
        base.fast_forward()
    elif base:
        base.fetch()


def require_up_to_date(checkout: Checkout) -> None:
    """Refuse to call a task up to date while its base may lack commits of the remote."""
    if base := base_of(checkout):
        base.fetch(max_age=fetching.FRESH_SECONDS).wait_unless_slow(fetching.WAIT_SECONDS)
        if warning := (status := base.status()).warning:
            checkout.announce("updated")
            code = "base_behind" if status.behind else "fetch_failed"
            code = "base_diverged" if status.diverged or status.rewritten else code
            raise Conflict(f"Nothing was updated. {warning}", code=code)


def update_base(checkout: Checkout, *, merge: bool = False, reset: bool = False, seen: str | None = None) -> Base:
    """Fast-forward the base branch to its remote.

    If the two have diverged, `merge` allows a merge commit. If the remote was rewritten, `reset` allows following it.
    """
    base = _required_base(checkout)
    if seen is None:
        base.fetch(max_age=0).wait(fetching.FETCH_SECONDS)
    status = _seen_status(base, seen)
    if status.rewritten and reset:
        with FileLock(base.lock):
            _reset(base, _seen_status(base, status.version))
    elif (status.diverged and not merge) or (status.rewritten and not status.behind):
        hint = "Send `reset` to drop them." if status.rewritten else "Send `merge` to make a merge commit."
        raise Conflict(status.warning, code="base_diverged", api_message=f"{status.warning} {hint}")
    elif status.behind:
        new = _merge_commit(base, status) if status.diverged else status.remote_commit
        with FileLock(base.lock):  # not before, since hooks can take long
            _seen_status(base, status.version)
            merging.advance(on_this_machine(base.root), base.branch, status.local_commit, new)
    elif status.warning:
        raise Conflict(status.warning, code="fetch_failed")
    _announce(checkout, base)
    return base


def publish_base(checkout: Checkout, branch: str = "", *, seen: str | None = None) -> str:
    """Push a clone's base branch. Pushed under a new name, `branch`, it gets the address of a pull request form."""
    base = _required_base(checkout)
    if not base.is_clone:
        raise Conflict(f"This is your own repository. Push {base.branch} from {base.root}.", code="not_a_clone")
    root, name = on_this_machine(base.root), checked_text(branch, "branch").strip() or base.upstream.branch
    to = RemoteBranch(push_remote(root, base.branch), name)
    status = _seen_status(base, seen)
    if status.rewritten:  # the push would put back what was taken off, which may be a secret
        raise Conflict(f"Nothing was pushed. {status.warning}", code="base_diverged")
    if not (commit := status.local_commit):
        raise Conflict(f"Kandev's clone has nothing of {base.branch} to publish.", code="no_changes")
    try:
        pushing.push(root, base.branch, to, is_new=name != base.upstream.branch, commit=commit)
    except pushing.RemoteAhead:
        raise Conflict(f"Nothing was pushed. {base.status().warning}", code="behind_remote") from None
    finally:
        _announce(checkout, base)
    if name == base.upstream.branch:
        return ""
    return forges.pull_request_form(root, head=to, base=base.upstream, title=checkout.task.title, body="")


def _reset(base: Base, status: BaseStatus) -> None:
    """Move the branch to the remote's commit. Uncommitted edits in its checkout stay, or else nothing changes."""
    root = on_this_machine(base.root)
    checkouts = merging.checkouts_of(root, base.branch)
    if not checkouts:
        git(root, "update-ref", f"refs/heads/{base.branch}", status.remote_commit, status.local_commit)
        return
    if len(checkouts) > 1 or unfinished_operation(checkouts[0]):
        raise Conflict(f"{base.branch} is in use in {checkouts[-1]}. Finish what is under way there, then try again.")
    options = ("--quiet", "--no-track", "--no-overwrite-ignore", "--no-recurse-submodules")
    done = try_git(checkouts[0], "checkout", *options, "-B", base.branch, status.remote_commit)
    if base.status().local_commit != status.remote_commit:
        raise Failure(
            f"Nothing was reset, as {checkouts[0]} cannot take it.", printed(done), code="checkout_in_the_way"
        )


def _merge_commit(base: Base, status: BaseStatus) -> str:
    root, parents = on_this_machine(base.root), [status.local_commit, status.remote_commit]
    tree, conflicts = merging.try_merge(root, *parents)
    if conflicts:
        raise Failure(
            f"{base.branch} and {base.upstream} changed the same lines of {named(conflicts)}, so nothing was "
            f"merged. Run “git pull” in {base.root}. Or have the agent merge both into the task's branch, then merge "
            "the task with its commits kept.",
            code="merge_conflict",
            fix=f"{base.branch} and {base.upstream} conflict. Commit your work, merge {base.branch} and then "
            f"{base.upstream} into your branch, resolve each conflict so that the intent of both sides is kept, "
            "and commit the merge.",
            files=conflicts,
        )
    message = f"Merge remote-tracking branch '{base.upstream}'"
    return commit_merge(root, tree, parents, message, branch=base.branch)


def _required_base(checkout: Checkout) -> Base:
    if base := base_of(checkout):
        return base
    raise Conflict("This task's base branch has no remote.", code="no_remote")


def _seen_status(base: Base, seen: str | None) -> BaseStatus:
    status = base.status()
    changed = f"{base.branch} or {base.upstream} has changed since you looked. Nothing was done. Look again."
    require_seen(seen, status.version, changed)
    return status


def _announce(checkout: Checkout, base: Base) -> None:
    """Have the open pages of tasks on this base look again."""
    others = Checkout.objects.filter(repository=checkout.repository, base_branch=base.branch).exclude(path="")
    for one in {checkout, *others.select_related("task")}:
        one.announce("updated")
