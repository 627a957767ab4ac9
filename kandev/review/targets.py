"""The branch that a task's work is merged into."""

from kandev.checkouts.models import Checkout
from kandev.checkouts.unmerged import bases_of
from kandev.git.comparing import Proposal
from kandev.tasks.models import Task


def merge_target(checkout: Checkout) -> str:
    return [checkout, *_finished_parents(checkout)][-1].base_branch


def proposal(checkout: Checkout, tree: str, heads: list[str], *, checked_out: bool = True) -> Proposal:
    """Describe a version of the task's work for `compare`."""
    line = [checkout, *_finished_parents(checkout)]
    merges = [(one.merged_head, one.merged_commit) for one in line if one.merged_commit]
    return Proposal(line[-1].base_branch, tree, heads, checkout.branch, checked_out, checkout.merged_commit, merges)


def _finished_parents(checkout: Checkout) -> list[Checkout]:
    """Return the chain of merged, finished tasks that this one is based on.

    Work merged into their branches would go no further, so it is merged into their base instead.
    """
    merged = Checkout.objects.filter(repository=checkout.repository).exclude(merged_commit="")
    return bases_of(checkout, merged.exclude(task__in=Task.objects.on_board().unfinished()))
