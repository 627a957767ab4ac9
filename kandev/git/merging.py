"""Merges. Each is computed outside any checkout, so none is ever left half done."""

import re
from contextlib import nullcontext

from kandev.errors import Conflict
from kandev.executors.paths import ExecutorPath
from kandev.git.changes import uncommitted
from kandev.git.command import Folder, GitError, git, named, try_git
from kandev.git.commits import unfinished_operation
from kandev.git.hooks import supplied_hooks
from kandev.git.repository import git_dir, list_worktrees

OBJECT_ID = re.compile("[0-9a-f]{40}|[0-9a-f]{64}")
UPDATE_REASON = "kandev: update"


class GitTooOld(GitError):
    def __init__(self) -> None:
        super().__init__("Merging needs git 2.38 or later. Update git, then try again.")


class MergeConflict(Conflict):
    code = "merge_conflict"

    def __init__(self, files: list[str]) -> None:
        super().__init__(
            f"Both sides changed the same lines of {named(files)}. Nothing was merged. Ask the agent to resolve it.",
            files=files,
        )
        self.files = files


def differing_files(folder: ExecutorPath, claimed: str, tree: str) -> list[str]:
    """Return the files that differ between two trees, or none if the caller's `claimed` is not a tree id."""
    if not OBJECT_ID.fullmatch(claimed):
        return []
    return try_git(folder, "diff-tree", "-r", "-z", "--name-only", claimed, tree, "--").output.split("\0")[:-1]


def contains(folder: Folder, commit: str, ancestor: str) -> bool:
    return try_git(folder, "merge-base", "--is-ancestor", ancestor, commit).code == 0


def try_merge(folder: ExecutorPath, ours: str, theirs: str) -> tuple[str, list[str]]:
    """The merged tree, and the files in it that hold conflicts."""
    done = try_git(folder, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs)
    if done.code == 129:
        raise GitTooOld
    if done.code > 1 or not done.output:
        raise GitError(f"Git cannot merge these: {done.errors.strip()[-2000:]}")
    tree, *files = filter(None, done.output.split("\0"))
    if done.code and not files:
        files = ["a folder that both sides moved"]
    return tree, files


def merged_tree(folder: ExecutorPath, ours: str, theirs: str) -> str:
    tree, conflicts = try_merge(folder, ours, theirs)
    if conflicts:
        raise MergeConflict(conflicts)
    return tree


def merge_reason(branch: str) -> str:
    """Return the reflog message for a merge of a task's branch."""
    return f"kandev: merge {branch}"


def advance(
    root: ExecutorPath, branch: str, old: str, new: str, *, reason: str = UPDATE_REASON, hooks: bool = True
) -> None:
    """Fast-forward a branch and the checkout that has it, where `post-merge` then runs. Uncommitted edits are kept."""
    checkouts = checkouts_of(root, branch)
    if len(checkouts) > 1:
        raise GitError(
            f"“{branch}” is checked out in {named([*map(str, checkouts)])}. Keep it in only one, then try again."
        )
    if not checkouts:
        exists = try_git(root, "show-ref", "--verify", "--quiet", f"refs/heads/{branch}").code == 0
        git(root, "update-ref", "-m", reason, f"refs/heads/{branch}", new, old if exists else "")
        return
    [checkout] = checkouts
    if operation := unfinished_operation(checkout):
        raise GitError(
            f"{checkout} is in the middle of a {operation} on “{branch}”. Finish or abort it, then try again."
        )
    touched = set(git(root, "diff-tree", "-r", "-z", "--name-only", old, new, "--").split("\0"))
    if in_the_way := sorted(touched.intersection(uncommitted(checkout))):
        raise Conflict(
            f"{checkout} has uncommitted changes to {named(in_the_way)}, which this would also change. Nothing was "
            "merged. Commit or stash them there, then try again.",
            code="checkout_in_the_way",
            files=in_the_way,
        )
    options = (
        "--quiet",
        "--ff-only",
        "--no-autostash",
        "--no-overwrite-ignore",
        "--no-squash",
        "--no-verify-signatures",
    )
    with supplied_hooks(checkout) if hooks else nullcontext(["-c", "core.hooksPath=/dev/null"]) as settings:
        done = try_git(checkout, *settings, "merge", *options, new, env={"GIT_REFLOG_ACTION": reason})
    if git(root, "rev-parse", f"refs/heads/{branch}") != new:
        raise Conflict(
            f"Nothing was merged, as {checkout} cannot take it: {done.errors.strip()[-2000:]}",
            code="checkout_in_the_way",
        )


def checkouts_of(root: ExecutorPath, branch: str) -> list[ExecutorPath]:
    return [
        folder
        for folder, current in list_worktrees(root)
        if current in (branch, "") and (folder / ".git").exists() and (current or _rebases(folder, branch))
    ]


def _rebases(folder: ExecutorPath, branch: str) -> bool:
    """Return whether the checkout is rebasing the branch. It is then detached, but still uses the branch."""
    own = git_dir(folder)
    names = (own / kind / "head-name" for kind in ("rebase-merge", "rebase-apply"))
    return any(name.read().strip() == f"refs/heads/{branch}".encode() for name in names)
