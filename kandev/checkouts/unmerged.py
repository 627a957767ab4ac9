"""Which of a task's commits are nowhere else. This runs git, so call it outside a transaction.

A commit is elsewhere if a ref that will stay reaches it: a tag, a branch that is no task's, or the base branch on a
remote. The branch of a task that this one is based on counts too, since deleting that task then asks in its turn.
"""

from django.db.models import QuerySet

from kandev.checkouts.models import Checkout
from kandev.executors.paths import ExecutorPath
from kandev.git import reachable


def bases_of(checkout: Checkout, among: QuerySet[Checkout] | None = None) -> list[Checkout]:
    """Return the checkout whose branch this one is based on, then that one's, for as long as each is in `among`."""
    line = [checkout]
    with_branch = (Checkout.objects.all() if among is None else among).exclude(branch="")
    while (base := with_branch.filter(branch=line[-1].base_branch).first()) and base not in line:
        line.append(base)
    return line[1:]


def elsewhere(checkout: Checkout, root: ExecutorPath) -> list[str]:
    """Return the commits whose history stays when this task goes."""
    assert checkout.repository
    bases = bases_of(checkout)
    others = set(Checkout.objects.exclude(pk__in=[base.pk for base in bases]).values_list("branch", flat=True))
    main_branches = {[checkout, *bases][-1].base_branch, checkout.repository.default_branch}

    def stays(ref: str) -> bool:
        _, kind, name = ref.split("/", 2)
        if kind == "remotes":  # any other may have been deleted there since the last fetch
            return name.partition("/")[2] in main_branches
        return kind == "tags" or name not in others

    tips = [tip for ref, tip in reachable.refs(root, "refs/heads", "refs/tags", "refs/remotes").items() if stays(ref)]
    # A squashed commit counts as merged, for as long as the commit that it was squashed into stays.
    for one in reversed([checkout, *bases]):
        if one.merged_commit and (
            reachable.is_reachable(root, one.merged_commit, tips)
            or reachable.was_rebased_onto(root, one.merged_commit, f"refs/heads/{one.base_branch}")
        ):
            tips += [one.merged_commit, one.merged_head]
    return tips


def branch_tips(checkout: Checkout) -> list[str]:
    """Return the task's branch, and where that was when its folder was freed."""
    return [f"refs/heads/{checkout.branch}", *([f"{checkout.saved_work}^1"] if checkout.saved_work else [])]


def unmerged_commits(checkout: Checkout, root: ExecutorPath) -> list[str]:
    """Return the commits of the task's branch that are nowhere else in the repository."""
    return reachable.commits_only_in(root, branch_tips(checkout), elsewhere(checkout, root))
