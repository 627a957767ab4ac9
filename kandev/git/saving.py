"""Saves a worktree's uncommitted work under a ref, and brings it back byte for byte.

The ref is a commit of the files as they were, whose parents are the branch's head and a commit of what was staged.
"""

import os
import shutil
from itertools import islice
from pathlib import Path

from kandev.git.changes import scratch_index
from kandev.git.command import git, git_bytes
from kandev.git.commits import commit_tree, unfinished_operation
from kandev.git.merging import try_merge
from kandev.git.repository import current_branch

REGULAR = (b"100644", b"100755")
# Ignored folders that a package manager or a build makes again. Every other ignored file is kept.
REBUILDABLE = {
    "node_modules",
    ".venv",
    "venv",
    "target",
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".tox",
    ".next",
    ".gradle",
}


def why_not_savable(folder: Path, branch: str) -> str:
    """What a commit could not hold, or nothing."""
    if operation := unfinished_operation(folder):
        return f"it is in the middle of a {operation}"
    if current_branch(folder) != branch:
        return f"it is no longer on the branch {branch}"
    if git(folder, "ls-files", "--unmerged"):
        return "it has unresolved conflicts"
    # Git lists an inner repository as a folder, and what is in it as nothing.
    if any(path.endswith(b"/") for path in _listed(folder, "ls-files", "--others", "--exclude-standard")):
        return "it holds another git repository"
    entries = (entry.split(b"\t", 1) for entry in _listed(folder, "ls-files", "--stage"))
    inner = [folder / os.fsdecode(path) for facts, path in entries if facts.startswith(b"160000")]
    if any(_has_own_work(path) for path in inner if (path / ".git").exists()):
        return "a submodule has work of its own"
    return ""


def save_work(folder: Path, ref: str) -> str:
    head = git(folder, "rev-parse", "HEAD")
    staged = commit_tree(folder, git(folder, "write-tree"), [head], "Staged changes", signed=False)
    with scratch_index(folder) as env:
        # Adding converts line ends and runs filters, so the changed files go in again as they are.
        changed = iter(_regular_files(folder, head, git(folder, "write-tree", env=env)))
        while batch := list(islice(changed, 500)):
            paths = [os.fsdecode(path) for _, _, path in batch]
            blobs = git_bytes(folder, "hash-object", "-w", "--no-filters", "--", *paths).split()
            entries = (b"%s %s\t%s\0" % (mode, blob, path) for (mode, _, path), blob in zip(batch, blobs, strict=True))
            git(folder, "update-index", "-z", "--index-info", stdin=b"".join(entries), env=env)
        tree = git(folder, "write-tree", env=env)
    saved = commit_tree(folder, tree, [head, staged], "Work that Kandev saved", signed=False)
    git(folder, "update-ref", ref, saved)
    return saved


def restore_work(folder: Path, saved: str) -> list[str]:
    """Put saved work into a fresh checkout of its branch. If that has moved on, returns the files with conflicts."""
    head = git(folder, "rev-parse", "HEAD")
    unmoved = head == git(folder, "rev-parse", f"{saved}^1")
    tree, conflicts = (saved, []) if unmoved else try_merge(folder, head, saved)
    git(folder, "read-tree", "--reset", "-u", tree)
    files = iter(_regular_files(folder, head, tree))
    while batch := list(islice(files, 200)):
        rest = memoryview(
            git_bytes(folder, "cat-file", "--batch", stdin=b"".join(blob + b"\n" for _, blob, _ in batch))
        )
        for _, _, path in batch:
            header = bytes(rest[:100]).partition(b"\n")[0]
            start, size = len(header) + 1, int(header.split()[2])
            (folder / os.fsdecode(path)).write_bytes(rest[start : start + size])
            rest = rest[start + size + 1 :]
    git(folder, "read-tree", "--reset", f"{saved}^2" if unmoved else head)
    return conflicts


def keep_ignored(folder: Path, shelf: Path) -> None:
    """Copy the ignored files aside. They stay out of git, since they are where secrets live."""
    listed = _listed(folder, "ls-files", "--others", "--ignored", "--exclude-standard", "--directory")
    # A folder is also listed when all that is in it is, so what lies within another entry is passed over.
    names = {Path(os.fsdecode(path)) for path in listed}
    for name in names:
        if name.name not in REBUILDABLE and names.isdisjoint(name.parents):
            _copy(folder / name, shelf / name)


def bring_back_ignored(shelf: Path, folder: Path) -> None:
    for entry in shelf.iterdir() if shelf.is_dir() else ():
        _copy(entry, folder / entry.name)


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir() and not source.is_symlink():
        target.mkdir(exist_ok=True)
        for entry in source.iterdir():
            if entry.name not in REBUILDABLE:
                _copy(entry, target / entry.name)
    elif source.is_symlink() or source.is_file():
        target.unlink(missing_ok=True)
        shutil.copy2(source, target, follow_symlinks=False)


def _has_own_work(inner: Path) -> bool:
    return bool(
        git(inner, "status", "--porcelain") or git(inner, "rev-list", "-1", "HEAD", "--branches", "--not", "--remotes")
    )


def _listed(folder: Path, command: str, *options: str) -> list[bytes]:
    """File names as bytes, since they need not be text."""
    return git_bytes(folder, command, "-z", *options).split(b"\0")[:-1]


def _regular_files(folder: Path, old: str, new: str) -> list[tuple[bytes, bytes, bytes]]:
    """The mode, blob and path of each file that differs, apart from links and what was deleted."""
    fields = _listed(folder, "diff-tree", "-r", "--no-renames", old, new, "--")
    entries = ((facts.split(), path) for facts, path in zip(fields[::2], fields[1::2], strict=True))
    return [(facts[1], facts[3], path) for facts, path in entries if facts[1] in REGULAR]
