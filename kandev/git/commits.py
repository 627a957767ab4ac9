"""Making commits."""

import os
from collections.abc import Callable

from kandev.errors import Refusal
from kandev.executors.paths import ExecutorPath
from kandev.git.changes import git_path, stage_all
from kandev.git.command import GitError, git, git_names, try_git

OPERATIONS = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
}


def unfinished_operation(folder: ExecutorPath) -> str:
    found = git_path(folder, "HEAD").parent.kinds(OPERATIONS)
    return next((name for name, kind in zip(OPERATIONS.values(), found, strict=True) if kind), "")


def unresolved_files(folder: ExecutorPath) -> list[str]:
    entries = git_names(folder, "ls-files", "--unmerged")  # one for each side of a conflict
    return list(dict.fromkeys(entry.partition(b"\t")[2].decode(errors="replace") for entry in entries))


def next_parents(folder: ExecutorPath) -> list[str]:
    """Return the parents that a commit would get now, including those of an unfinished merge."""
    return ["HEAD", *git_path(folder, "MERGE_HEAD").read().decode().split()]


def commit_all(folder: ExecutorPath, message: str, check: Callable[[str], None] | None = None) -> str:
    """Commit everything, running the repository's hooks. Return the commit, or "" if nothing has changed.

    `check` is given the tree that is about to be committed. If it raises, the index is put back.
    """
    if unresolved_files(folder):
        raise GitError("Some files have unresolved conflicts. Ask the agent to resolve them first.", code="unresolved")
    staged = git(folder, "write-tree")
    stage_all(folder)
    if check:
        try:
            check(git(folder, "write-tree"))
        except Refusal:
            git(folder, "read-tree", staged)
            raise
    if try_git(folder, "diff", "--cached", "--quiet").code == 0 and unfinished_operation(folder) != "merge":
        return ""
    done = try_git(
        folder, "commit", "--quiet", "--cleanup=whitespace", "--file=-", stdin=message.encode(), env=_identity(folder)
    )
    if done.code:
        git(folder, "read-tree", staged)
        said = f"{done.output}\n{done.errors}".strip()[-2000:]
        raise GitError(f"Git refused the commit, perhaps through a hook. Fix what it names, then try again.\n{said}")
    return git(folder, "rev-parse", "HEAD")


def commit_merge(folder: ExecutorPath, tree: str, parents: list[str], message: str) -> str:
    """Create the commit of a merge or a squash that a person asked for, without moving any branch."""
    return commit_tree(folder, tree, parents, message)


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
