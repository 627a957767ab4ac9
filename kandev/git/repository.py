"""Facts about a repository."""

import os
import shlex
from pathlib import Path
from typing import NamedTuple

from kandev.errors import Invalid
from kandev.executors.paths import ExecutorPath
from kandev.git.addresses import is_address
from kandev.git.command import Folder, git, git_bytes, try_git


def find_root(typed: str) -> Path:
    """The top folder of the repository at a path that a person typed or pasted. It must have a commit."""
    path = Path(os.path.expanduser(typed.strip().strip("\"'")))  # noqa: PTH111 (`Path` raises on an unknown user)
    if is_address(str(path)):
        raise Invalid("That is an address, not a folder. Add it as a new repository, by its url, and Kandev clones it.")
    if not path.is_absolute():
        raise Invalid(f"“{typed}” is not a full path. Start it with / or ~, as in ~/code/my-project.")
    if os.path.isfile(path):  # noqa: PTH113
        raise Invalid(f"{path} is a file. Give the repository's folder.")
    if not os.path.isdir(path):  # noqa: PTH112 (`Path` raises on a name that is too long)
        raise Invalid(f"There is no folder {path} on the machine that runs Kandev. Check the path.")
    found = try_git(path, "rev-parse", "--show-toplevel")
    if "not a git repository" in found.errors:
        raise Invalid(f"{path} is not a git repository. Choose one, or run “git init” there and make a first commit.")
    if found.code:
        raise Invalid(f"Git cannot use {path} as a checkout: {found.errors.strip()}")
    root = Path(found.output.removesuffix("\n"))
    if root != path.resolve():
        raise Invalid(f"{path} is not a git repository itself, but a folder inside {root}. Add that folder instead.")
    # Another task's worktree may be half made just now, and git fails on its HEAD.
    if not git(root, "rev-list", "-n", "1", "--single-worktree", "--all"):
        raise Invalid(
            f"The repository {root} has no commit yet, so tasks have nothing to branch from. Make one first: "
            f"git -C {shlex.quote(str(root))} commit --allow-empty -m Start"
        )
    return root


def git_dir(folder: ExecutorPath) -> ExecutorPath:
    """Return the folder with the checkout's own HEAD and index."""
    return folder / os.fsdecode(git_bytes(folder, "rev-parse", "--absolute-git-dir").removesuffix(b"\n"))


def current_branch(folder: Folder) -> str:
    """The branch that is checked out, or nothing on a detached head."""
    return try_git(folder, "symbolic-ref", "--quiet", "HEAD").output.strip().removeprefix("refs/heads/")


class Worktree(NamedTuple):
    folder: ExecutorPath
    branch: str  # empty on a detached HEAD


def list_worktrees(folder: ExecutorPath) -> list[Worktree]:
    """Return the repository's checkouts, the main one first. Some may have been deleted by hand."""
    listed = os.fsdecode(git_bytes(folder, "worktree", "list", "--porcelain", "-z")).split("\0\0")[:-1]
    records = [dict(line.partition(" ")[::2] for line in record.split("\0")) for record in listed]
    return [
        Worktree(folder / record["worktree"], record.get("branch", "").removeprefix("refs/heads/"))
        for record in records
        if "bare" not in record
    ]


def default_branch(root: Path) -> str:
    """The remote's default branch, else the one that is checked out, else a usual name."""
    heads = try_git(root, "for-each-ref", "--format=%(refname:lstrip=2) %(symref:lstrip=3)", "refs/remotes/*/HEAD")
    by_remote = dict(line.split(" ") for line in heads.output.splitlines())
    remotes = by_remote.get("origin/HEAD") or next(iter(by_remote.values()), "")
    for name in (remotes, current_branch(root), "main", "master"):
        if find_branch(root, name):
            return name
    raise Invalid(f"{root} is not on a branch. Name the branch that tasks start from.", code="no_branch")


def existing_refs(root: Folder, *refs: str) -> list[str]:
    """Return the full refs that exist among these, in the order given."""
    found = try_git(root, "for-each-ref", "--format=%(refname)", "--", *refs).output.split("\n")
    return [ref for ref in refs if ref in found]


def branch_refs(name: str) -> tuple[str, str]:
    return f"refs/heads/{name}", f"refs/remotes/origin/{name}"


def find_branch(root: Folder, name: str) -> str:
    """Return the full ref of a local branch, else of origin's, else of the only remote that has it, or ""."""
    if not name:
        return ""
    refs = try_git(root, "for-each-ref", "--format=%(refname)", "--", f"refs/heads/{name}", f"refs/remotes/*/{name}")
    found = [ref for ref in refs.output.split("\n") if _branch_name(ref) == name]
    return next((ref for ref in branch_refs(name) if ref in found), found[0] if len(found) == 1 else "")


def branch_names(root: Path) -> list[str]:
    """The branches that a task can start from, latest first, without those of tasks."""
    refs = try_git(root, "for-each-ref", "--sort=-committerdate", "--format=%(refname)", "refs/heads", "refs/remotes")
    names = dict.fromkeys(map(_branch_name, refs.output.splitlines()))
    return [name for name in names if name != "HEAD" and not name.startswith("kandev/")][:1000]


def _branch_name(ref: str) -> str:
    return ref.split("/", 3 if ref.startswith("refs/remotes/") else 2)[-1]


def resolve_branch(root: Folder, name: str) -> str:
    if ref := find_branch(root, name):
        return ref
    if isinstance(root, Path):
        find_root(str(root))  # says what is wrong with a folder that is no repository
    known = git(root, "for-each-ref", "--count=10", "--sort=-committerdate", "--format=%(refname:short)", "refs/heads")
    raise Invalid(
        f"{root} has no branch “{name}”. Its latest branches are: {', '.join(known.split())}.",
        code="no_branch",
        field="base_branch",
    )


def create_repository(root: Path, files: dict[str, str]) -> None:
    """Make a repository on `main` whose first commit holds these files."""
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    git(root, "init", "--initial-branch=main")
    git(root, "add", "--all")
    identity = ("-c", "user.name=Kandev", "-c", "user.email=kandev@localhost", "-c", "commit.gpgsign=false")
    git(root, *identity, "commit", "--no-verify", "--allow-empty", "--message=Start the project")
