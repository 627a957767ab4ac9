"""Brings a task's base branch up to date with its remote, and publishes a clone's. Call these outside a transaction."""

from filelock import FileLock

from kandev.checkouts import folders
from kandev.checkouts.bases import Base, BaseStatus, find_base
from kandev.checkouts.models import Checkout
from kandev.core.versions import require_seen
from kandev.errors import Conflict
from kandev.executors.paths import on_this_machine
from kandev.git import fetching, forges, merging, pushing
from kandev.git.commits import commit_merge
from kandev.git.failures import Failure
from kandev.git.remotes import RemoteBranch, describe_commits, push_remote
from kandev.review.reserving import checked_text
from kandev.review.targets import merge_target


def base_of(checkout: Checkout) -> Base | None:
    return find_base(checkout, merge_target(checkout), lock=folders.repository_lock(checkout))


def unpublished_commits(base: Base, status: BaseStatus) -> list[str]:
    """Return the commits that only Kandev's clone has. In the user's own repository, pushing is theirs to do."""
    if not (base.is_clone and status.ahead):
        return []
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
        base.fetch(max_age=fetching.FRESH_SECONDS).wait_briefly()
        if warning := (status := base.status()).warning:
            checkout.announce("updated")
            code = "base_diverged" if status.diverged else "base_behind" if status.behind else "fetch_failed"
            raise Conflict(f"Nothing was updated. {warning}", code=code)


def update_base(checkout: Checkout, *, merge: bool = False, seen: str | None = None) -> Base:
    """Fast-forward the base branch to its remote. If the two have diverged, `merge` allows a merge commit."""
    base = _required_base(checkout)
    if seen is None:
        base.fetch(max_age=0).wait(fetching.FETCH_SECONDS)
    status = _seen_status(base, seen)
    if status.diverged and not merge:
        hint = "Send `merge` to make a merge commit."
        raise Conflict(status.warning, code="base_diverged", api_message=f"{status.warning} {hint}")
    if status.behind:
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
    commit = _seen_status(base, seen).local_commit
    if not commit:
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


def _merge_commit(base: Base, status: BaseStatus) -> str:
    root, parents = on_this_machine(base.root), [status.local_commit, status.remote_commit]
    tree, conflicts = merging.try_merge(root, *parents)
    if conflicts:
        raise Failure(
            f"{base.branch} and {base.upstream} changed the same lines of {merging.named(conflicts)}, so nothing was "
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
