"""Saves a worktree's uncommitted work, for `restoring` to bring back byte for byte.

What git would commit goes under a ref: a commit whose parents are the branch's head and a commit of what was staged.
Files that a checkout of that commit would not give, such as ignored ones, are copied to an archive folder. The rest,
such as permissions and empty folders, is described by a `Layout`.
"""

import gzip
import json
import os
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass

from kandev.executors.paths import ExecutorPath, temporary_folder
from kandev.git.command import git, git_bytes, git_names, readable
from kandev.git.commits import commit_tree, unfinished_operation
from kandev.git.ignored import unstage_copied
from kandev.git.inventory import changed_names, repositories, status_names, take_inventory
from kandev.git.reachable import has_unpushed_commits, submodule_commits
from kandev.git.repository import current_branch, git_dir

# The worktree's own settings, by their names in its git folder.
SETTINGS = ("config.worktree", "info/sparse-checkout")


@dataclass(frozen=True)
class Layout:
    modes: dict[str, int]  # of every file, link and folder
    converted: list[str]  # as in `Inventory`
    assume_unchanged: list[str]
    skip_worktree: list[str]
    intent_to_add: list[str]
    settings: dict[str, str]


def layout_file(archive: ExecutorPath) -> ExecutorPath:
    return archive.parent / f"{archive.name}.layout"


def read_layout(archive: ExecutorPath) -> Layout | None:
    """Return the saved layout, or None if the archive has none."""
    content = layout_file(archive).read()
    return Layout(**json.loads(gzip.decompress(content))) if content else None


def remove_archive(archive: ExecutorPath) -> None:
    archive.remove()
    layout_file(archive).remove()


def why_not_savable(folder: ExecutorPath, branch: str) -> str:
    """Return why the worktree could not be brought back as it is, or ""."""
    if operation := unfinished_operation(folder):
        return f"it is in the middle of a {operation}"
    if current_branch(folder) != branch:
        return f"it is no longer on the branch {branch}"
    if git(folder, "ls-files", "--unmerged"):
        return "it has unresolved conflicts"
    inner = [prefix[:-1] for prefix, _ in repositories(folder) if prefix and (folder / prefix / ".git").is_dir()]
    if inner := inner_work(folder) or readable([*inner, *submodule_commits(folder)]):
        return f"{inner[0]} is a git repository with work of its own"
    return ""


def inner_work(folder: ExecutorPath) -> list[str]:
    """The inner repositories and submodules whose work is nowhere else. A commit holds only a pointer to each."""
    loose = [path for path in git_names(folder, "ls-files", "--others", "--exclude-standard") if path.endswith(b"/")]
    own = [prefix[:-1] for prefix, _ in repositories(folder) if prefix and _has_own_work(folder / prefix)]
    return readable([*loose, *own])


def save_work(
    folder: ExecutorPath, ref: str, archive: ExecutorPath, keep: Collection[str] = ()
) -> tuple[str, list[str]]:
    """Save the work. Return its commit, and the rebuildable folders that were left out apart from `keep`."""
    head, own = git(folder, "rev-parse", "HEAD"), git_dir(folder)
    staged = commit_tree(folder, git(folder, "write-tree"), [head], "Staged changes", signed=False)
    with temporary_folder(folder.backend, "kandev-index-") as scratch:
        env = {"GIT_INDEX_FILE": f"{scratch}/index"}
        own.copy_files(["index"], scratch, follow_links=True)
        git(folder, "-c", "core.safecrlf=false", "add", "--all", "--sparse", env=env)
        unstage_copied(folder, env)
        tree, found = git(folder, "write-tree", env=env), take_inventory(folder, keep, env)
        # “git lfs prune” keeps only the content that branches and recent refs name.
        only_in_lfs = _lfs_files(folder, env).intersection(found.converted, changed_names(folder, head, tree))
    tags = {os.fsdecode(entry[2:]): entry[:1] for entry in git_names(folder, "ls-files", "-v")}
    layout = Layout(
        modes=found.modes,
        converted=found.converted,
        assume_unchanged=[name for name, tag in tags.items() if tag.islower()],
        skip_worktree=[name for name, tag in tags.items() if tag in b"Ss"],
        intent_to_add=sorted(
            set(tags) - set(map(os.fsdecode, git_names(folder, "ls-tree", "-r", "--name-only", staged)))
        ),
        settings={name: os.fsdecode((own / name).read()) for name in SETTINGS if (own / name).is_file()},
    )
    remove_archive(archive)
    archive.parent.make_folder()
    folder.copy_files([*found.extra, *found.altered, *only_in_lfs], archive)
    layout_file(archive).write(gzip.compress(json.dumps(asdict(layout)).encode()))
    saved = commit_tree(folder, tree, [head, staged], "Work that Kandev saved", signed=False)
    git(folder, "update-ref", ref, saved)
    return saved, readable(found.left_out)


def _lfs_files(folder: ExecutorPath, env: Mapping[str, str]) -> set[str]:
    listed = git_bytes(folder, "ls-files", "-z", "--", ":(attr:filter=lfs)", env=env)
    return {os.fsdecode(name) for name in listed.split(b"\0")[:-1]}


def _has_own_work(inner: ExecutorPath) -> bool:
    return bool(status_names(inner) or has_unpushed_commits(inner))
