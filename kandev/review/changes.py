"""Reads a task's changes, also once it is archived. These functions run git, so call them outside a transaction."""

from kandev.checkouts import folders
from kandev.checkouts.models import Checkout
from kandev.errors import Conflict, NotFound
from kandev.executors.paths import ExecutorPath, on_this_machine
from kandev.git import changes as git_changes
from kandev.git.changes import Changes, FileChange
from kandev.git.command import git
from kandev.git.repository import find_branch
from kandev.review.merge_preview import unmerged_since


def git_folder(checkout: Checkout) -> ExecutorPath:
    """A folder in which git can read the task's objects."""
    if checkout.repository is None:
        raise Conflict("This task has no repository, so it has no changes to compare.", code="no_repository")
    folder = folders.working_folder(checkout)
    return folder if folder and folders.is_worktree(folder) else on_this_machine(folders.repository_root(checkout))


def changes_of(checkout: Checkout) -> Changes | None:
    """Return all changes that a merge would include, committed or not, or None before the task's first start."""
    folder = git_folder(checkout)
    if str(folder) == checkout.path:
        return git_changes.between(folder, unmerged_since(checkout, folder), git_changes.working_tree(folder))
    if tip := checkout.saved_work or find_branch(folder, checkout.branch):
        tree = git(folder, "rev-parse", f"{tip}^{{tree}}")
        return git_changes.between(folder, unmerged_since(checkout, folder, tip), tree)
    return None


def changed_file(checkout: Checkout, path: str) -> FileChange:
    changes = changes_of(checkout)
    for file in changes.files if changes else ():
        if file.path == path:
            return file
    raise NotFound(f"This task has not changed a file named {path!r}.")


def diff_variables(checkout: Checkout, changes: Changes) -> dict[str, str]:
    """Return the prompt variables that describe these changes."""
    folder = git_folder(checkout)
    head = find_branch(folder, checkout.branch) or "HEAD"
    return {
        "git_diff": git_changes.whole_patch(folder, changes),
        "changed_files": "\n".join(one.path for one in changes.files),
        "diff_summary": f"{len(changes.files)} files changed, {changes.added} lines added, {changes.removed} removed",
        "commit_log": "\n".join(git_changes.commit_subjects(folder, changes.since, head)),
    }
