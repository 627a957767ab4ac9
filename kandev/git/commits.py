"""Making commits."""

import os
from collections.abc import Callable

from kandev.errors import Refusal
from kandev.executors.paths import ExecutorPath
from kandev.git.changes import stage_all
from kandev.git.command import GitError, git, git_names, try_git
from kandev.git.failures import Failure, printed
from kandev.git.hooks import COMMIT_HOOKS, HookFailed, git_with_hooks, runnable_hooks
from kandev.git.merge_hooks import checked_message
from kandev.git.repository import git_dir

OPERATIONS = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
}


def unfinished_operation(folder: ExecutorPath) -> str:
    found = git_dir(folder).kinds(OPERATIONS)
    return next((name for name, kind in zip(OPERATIONS.values(), found, strict=True) if kind), "")


def unresolved_files(folder: ExecutorPath) -> list[str]:
    entries = git_names(folder, "ls-files", "--unmerged")  # one for each side of a conflict
    return list(dict.fromkeys(entry.partition(b"\t")[2].decode(errors="replace") for entry in entries))


def next_parents(folder: ExecutorPath) -> list[str]:
    """Return the parents that a commit would get now, including those of an unfinished merge."""
    return ["HEAD", *(git_dir(folder) / "MERGE_HEAD").read().decode().split()]


def commit_all(folder: ExecutorPath, message: str, check: Callable[[str], None] | None = None) -> str:
    """Commit everything, running the repository's hooks. Return the commit, or "" if nothing has changed.

    `check` is given the tree that is about to be committed. After any refusal, the index is put back.
    """
    if unresolved_files(folder):
        raise GitError("Some files have unresolved conflicts. Ask the agent to resolve them first.", code="unresolved")
    staged, head, is_merge = git(folder, "write-tree"), _head(folder), unfinished_operation(folder) == "merge"
    stage_all(folder)
    try:
        if check:
            check(git(folder, "write-tree"))
        if not is_merge and _is_same(folder, "--cached"):
            return ""
        _commit(folder, message)
    except Refusal:
        if _head(folder) == head:  # else only `post-commit` ran out of time
            git(folder, "read-tree", "--reset", staged)  # which keeps the marks of a sparse checkout
        raise
    commit = _head(folder)
    if head and not is_merge and _is_same(folder, head, commit):  # a hook, such as a formatter, undid every change
        git(folder, "update-ref", "-m", "kandev: drop an empty commit", "HEAD", head, commit)
        return ""
    return commit


def _head(folder: ExecutorPath) -> str:
    """Return the current commit, or "" before the first."""
    return try_git(folder, "rev-parse", "--verify", "--quiet", "HEAD").output.strip()


def _is_same(folder: ExecutorPath, *sides: str) -> bool:
    return try_git(folder, "diff", "--quiet", "--ignore-submodules=none", *sides, "--").code == 0


def _commit(folder: ExecutorPath, message: str) -> None:
    # Git takes a commit for empty if it moves only a submodule that the user's settings ignore.
    arguments = ("commit", "--allow-empty", "--quiet", "--cleanup=whitespace", "--file=-")
    done = git_with_hooks(folder, *arguments, needs=COMMIT_HOOKS, stdin=message.encode(), env=_identity(folder))
    if done.code == 1 and (hooks := runnable_hooks(folder, COMMIT_HOOKS)):
        which = f"The {hooks[0]} hook" if len(hooks) == 1 else "A commit hook"
        raise HookFailed(f"{which} failed, so nothing was committed.", printed(done))
    if done.code:
        raise Failure("Git could not make the commit.", printed(done))


def commit_merge(folder: ExecutorPath, tree: str, parents: list[str], message: str, *, branch: str = "") -> str:
    """Create the commit of a merge or a squash for `branch`, running the repository's hooks. No branch moves."""
    return commit_tree(folder, tree, parents, checked_message(folder, tree, parents, message, branch))


def commit_tree(folder: ExecutorPath, tree: str, parents: list[str], message: str, *, signed: bool = True) -> str:
    """Create a commit without moving any branch. It is signed if the user's commits are."""
    sign = signed and try_git(folder, "config", "--type=bool", "commit.gpgsign").output.strip() == "true"
    options = [*(f"-p{parent}" for parent in parents), *(["-S"] if sign else [])]
    return git(folder, "commit-tree", *options, tree, stdin=f"{message.strip()}\n".encode(), env=_identity(folder))


def _identity(folder: ExecutorPath) -> dict[str, str]:
    """Return Kandev's own author variables if the user has not configured a git identity."""
    if "GIT_AUTHOR_EMAIL" in os.environ or try_git(folder, "config", "user.email").code == 0:
        return {}
    return {
        f"GIT_{role}_{part}": value
        for role in ("AUTHOR", "COMMITTER")
        for part, value in (("NAME", "Kandev"), ("EMAIL", "kandev@localhost"))
    }
