"""What a merge of a task's work would meet. This runs git, and changes no branch, index or file."""

from dataclasses import dataclass, field
from pathlib import Path

from kandev.checkouts import folders
from kandev.git import merging
from kandev.git.changes import merge_base, working_tree
from kandev.git.command import git
from kandev.git.commits import commit_tree, next_parents, unfinished_operation, unresolved_files
from kandev.git.repository import resolve_branch
from kandev.tasks.models import Task


@dataclass(frozen=True)
class MergePreview:
    lands_on: str
    behind: int = 0  # commits of the base branch that the task lacks
    conflicts: list[str] = field(default_factory=list)  # what a merge would conflict in
    unfinished: str = ""  # such as a merge or a rebase, in the task's folder
    unresolved: list[str] = field(default_factory=list)  # what is in conflict there now


def preview_merge(task: Task) -> MergePreview:
    folder, lands_on = Path(task.worktree_path), merge_target(task)
    if not (task.branch and task.worktree_path and folders.is_worktree(folder)):
        return MergePreview(lands_on)
    unfinished, unresolved = unfinished_operation(folder), unresolved_files(folder)
    if unfinished or unresolved:
        return MergePreview(lands_on, unfinished=unfinished, unresolved=unresolved)
    behind = int(git(folder, "rev-list", "--count", f"HEAD..{resolve_branch(folder, task.base_branch)}", "--"))
    return MergePreview(lands_on, behind, foreseen_conflicts(task, folder, lands_on))


def merge_target(task: Task) -> str:
    return [task, *_finished_parents(task)][-1].base_branch


def unlanded_since(task: Task, folder: Path, head: str = "HEAD") -> str:
    """The commit after which the work is new to the branch that it lands on."""
    parents = _finished_parents(task)
    return merge_base(folder, [task, *parents][-1].base_branch, head, [parent.merged_head for parent in parents])


def _finished_parents(task: Task) -> list[Task]:
    """Work that landed on the branch of a task that is merged and done would go no further, so it goes to its base."""
    merged = Task.objects.filter(repository=task.repository).exclude(merged_commit="").exclude(pk=task.pk)
    done = merged.exclude(pk__in=merged.on_board().unfinished())
    line = [task]
    while parent := done.filter(branch=line[-1].base_branch).first():
        done = done.exclude(pk=parent.pk)
        line.append(parent)
    return line[1:]


def foreseen_conflicts(task: Task, folder: Path, branch: str) -> list[str]:
    """Those of merging all the work, committed or not, into `branch`."""
    base = resolve_branch(folder, branch)
    if merging.contains(folder, "HEAD", base):
        return []
    trial = commit_tree(folder, working_tree(folder), next_parents(folder), "Trial", signed=False)
    return merging.try_merge(folder, base, with_what_landed(task, folder, trial, signed=False))[1]


def with_what_landed(task: Task, folder: Path, head: str, *, signed: bool = True) -> str:
    """`head`, or a commit that no branch has yet, which joins it with the task's last merge."""
    landed = task.merged_commit
    if not landed or merging.contains(folder, head, landed) or not merging.contains(folder, head, task.merged_head):
        return head
    message = f"Merge {task.base_branch} into {task.branch}"
    if not merging.contains(folder, landed, task.merged_head):  # squashed
        landed = commit_tree(folder, f"{landed}^{{tree}}", [task.merged_head, landed], message, signed=signed)
    if not merging.contains(folder, landed, head):
        landed = commit_tree(folder, merging.merged_tree(folder, head, landed), [head, landed], message, signed=signed)
    return landed
