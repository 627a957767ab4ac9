"""Previews the merge of a task's work. This runs git, and changes no branch, index or file."""

from dataclasses import dataclass, field

from kandev.checkouts import folders
from kandev.checkouts.models import Checkout
from kandev.executors.paths import ExecutorPath
from kandev.git import merging
from kandev.git.changes import merge_base, working_tree
from kandev.git.command import git
from kandev.git.commits import commit_tree, next_parents, unfinished_operation, unresolved_files
from kandev.git.repository import resolve_branch
from kandev.tasks.models import Task


@dataclass(frozen=True)
class MergePreview:
    lands_on: str
    behind: int = 0  # commits of that branch that the task lacks
    conflicts: list[str] = field(default_factory=list)  # what a merge would conflict in
    unfinished: str = ""  # such as a merge or a rebase, in the task's folder
    unresolved: list[str] = field(default_factory=list)  # what is in conflict there now


def preview_merge(checkout: Checkout) -> MergePreview:
    folder, lands_on = folders.working_folder(checkout), merge_target(checkout)
    if not (checkout.branch and folder and folders.is_worktree(folder)):
        return MergePreview(lands_on)
    unfinished, unresolved = unfinished_operation(folder), unresolved_files(folder)
    if unfinished or unresolved:
        return MergePreview(lands_on, unfinished=unfinished, unresolved=unresolved)
    behind = int(git(folder, "rev-list", "--count", f"HEAD..{resolve_branch(folder, lands_on)}", "--"))
    return MergePreview(lands_on, behind, predicted_conflicts(checkout, folder, lands_on))


def merge_target(checkout: Checkout) -> str:
    return [checkout, *_finished_parents(checkout)][-1].base_branch


def unmerged_since(checkout: Checkout, folder: ExecutorPath, head: str = "HEAD") -> str:
    """Return the commit after which the task's work is new to the merge target."""
    parents = _finished_parents(checkout)
    return merge_base(folder, [checkout, *parents][-1].base_branch, head, [parent.merged_head for parent in parents])


def _finished_parents(checkout: Checkout) -> list[Checkout]:
    """Return the chain of merged, finished tasks that this one is based on.

    Work merged into their branches would go no further, so it is merged into their base instead.
    """
    merged = Checkout.objects.filter(repository=checkout.repository).exclude(merged_commit="").exclude(pk=checkout.pk)
    done = merged.exclude(task__in=Task.objects.on_board().unfinished())
    line = [checkout]
    while parent := done.filter(branch=line[-1].base_branch).first():
        done = done.exclude(pk=parent.pk)
        line.append(parent)
    return line[1:]


def predicted_conflicts(checkout: Checkout, folder: ExecutorPath, branch: str) -> list[str]:
    """Return the files that would conflict if all the work, committed or not, were merged into `branch`."""
    base = resolve_branch(folder, branch)
    if merging.contains(folder, "HEAD", base):
        return []
    trial = commit_tree(folder, working_tree(folder), next_parents(folder), "Trial", signed=False)
    return merging.try_merge(folder, base, joined_with_last_merge(checkout, folder, trial, signed=False))[1]


def joined_with_last_merge(checkout: Checkout, folder: ExecutorPath, head: str, *, signed: bool = True) -> str:
    """Return `head`, or a new commit outside any branch that joins `head` with the task's last merge."""
    merged = checkout.merged_commit
    if not merged or merging.contains(folder, head, merged) or not merging.contains(folder, head, checkout.merged_head):
        return head
    message = f"Merge {checkout.base_branch} into {checkout.branch}"
    if not merging.contains(folder, merged, checkout.merged_head):  # squashed
        merged = commit_tree(folder, f"{merged}^{{tree}}", [checkout.merged_head, merged], message, signed=signed)
    if not merging.contains(folder, merged, head):
        merged = commit_tree(folder, merging.merged_tree(folder, head, merged), [head, merged], message, signed=signed)
    return merged
