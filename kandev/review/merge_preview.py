"""What a merge of a task's work would meet. This runs git, and changes no branch, index or file."""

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
    return MergePreview(lands_on, behind, foreseen_conflicts(checkout, folder, lands_on))


def merge_target(checkout: Checkout) -> str:
    return [checkout, *_finished_parents(checkout)][-1].base_branch


def unlanded_since(checkout: Checkout, folder: ExecutorPath, head: str = "HEAD") -> str:
    """The commit after which the work is new to the branch that it lands on."""
    parents = _finished_parents(checkout)
    return merge_base(folder, [checkout, *parents][-1].base_branch, head, [parent.merged_head for parent in parents])


def _finished_parents(checkout: Checkout) -> list[Checkout]:
    """Work that landed on the branch of a task that is merged and done would go no further, so it goes to its base."""
    merged = Checkout.objects.filter(repository=checkout.repository).exclude(merged_commit="").exclude(pk=checkout.pk)
    done = merged.exclude(task__in=Task.objects.on_board().unfinished())
    line = [checkout]
    while parent := done.filter(branch=line[-1].base_branch).first():
        done = done.exclude(pk=parent.pk)
        line.append(parent)
    return line[1:]


def foreseen_conflicts(checkout: Checkout, folder: ExecutorPath, branch: str) -> list[str]:
    """Those of merging all the work, committed or not, into `branch`."""
    base = resolve_branch(folder, branch)
    if merging.contains(folder, "HEAD", base):
        return []
    trial = commit_tree(folder, working_tree(folder), next_parents(folder), "Trial", signed=False)
    return merging.try_merge(folder, base, with_what_landed(checkout, folder, trial, signed=False))[1]


def with_what_landed(checkout: Checkout, folder: ExecutorPath, head: str, *, signed: bool = True) -> str:
    """`head`, or a commit that no branch has yet, which joins it with the task's last merge."""
    landed = checkout.merged_commit
    if not landed or merging.contains(folder, head, landed) or not merging.contains(folder, head, checkout.merged_head):
        return head
    message = f"Merge {checkout.base_branch} into {checkout.branch}"
    if not merging.contains(folder, landed, checkout.merged_head):  # squashed
        landed = commit_tree(folder, f"{landed}^{{tree}}", [checkout.merged_head, landed], message, signed=signed)
    if not merging.contains(folder, landed, head):
        landed = commit_tree(folder, merging.merged_tree(folder, head, landed), [head, landed], message, signed=signed)
    return landed
