"""Saves a worktree's uncommitted work under a ref, and brings it back byte for byte.

The ref is a commit of the files as they were, whose parents are the branch's head and a commit of what was staged.
"""

import os
from itertools import islice

from kandev.executors.paths import ExecutorPath
from kandev.git.changes import scratch_index
from kandev.git.command import git, git_bytes, git_names, readable, try_git
from kandev.git.commits import commit_tree, unfinished_operation
from kandev.git.merging import try_merge
from kandev.git.repository import current_branch

REGULAR = (b"100644", b"100755")


def why_not_savable(folder: ExecutorPath, branch: str) -> str:
    """Return why a commit could not hold all of the worktree's work, or ""."""
    if operation := unfinished_operation(folder):
        return f"it is in the middle of a {operation}"
    if current_branch(folder) != branch:
        return f"it is no longer on the branch {branch}"
    if git(folder, "ls-files", "--unmerged"):
        return "it has unresolved conflicts"
    marked = (entry.split(b" ", 1) for entry in git_names(folder, "ls-files", "-v"))
    if any(folder.kinds(os.fsdecode(path) for tag, path in marked if tag != b"H")):
        return "git is told to overlook changes to some of its files"
    if git_names(folder, "ls-files", "--", ".", ":(exclude,attr:!filter)", ":(exclude,attr:filter=lfs)"):
        return "a git filter may hide changes to some of its files"
    if inner := inner_work(folder):
        return f"{inner[0]} is a git repository with work of its own"
    return ""


def inner_work(folder: ExecutorPath) -> list[str]:
    """The inner repositories and submodules whose work is nowhere else. A commit holds only a pointer to each."""
    loose = [path for path in git_names(folder, "ls-files", "--others", "--exclude-standard") if path.endswith(b"/")]
    entries = (entry.split(b"\t", 1) for entry in git_names(folder, "ls-files", "--stage"))
    linked = [path for facts, path in entries if facts.startswith(b"160000")]
    own = [path for path in linked if _has_own_work(folder / os.fsdecode(path))]
    return readable(loose + own)


def save_work(folder: ExecutorPath, ref: str) -> str:
    head = git(folder, "rev-parse", "HEAD")
    staged = commit_tree(folder, git(folder, "write-tree"), [head], "Staged changes", signed=False)
    with scratch_index(folder, whole=True) as env:
        # Adding converts line endings and runs filters, so the changed files are added again unconverted.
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


def restore_work(folder: ExecutorPath, saved: str) -> list[str]:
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
        contents = {}
        for _, _, path in batch:
            header = bytes(rest[:100]).partition(b"\n")[0]
            start, size = len(header) + 1, int(header.split()[2])
            contents[os.fsdecode(path)] = bytes(rest[start : start + size])
            rest = rest[start + size + 1 :]
        folder.write_files(contents)
    git(folder, "read-tree", "--reset", f"{saved}^2" if unmoved else head)
    if conflicts:  # so that git, and with it Commit and Merge, know of them
        sides = try_git(folder, "merge-tree", "--write-tree", "--no-messages", "-z", head, saved).raw_output
        stages = [entry for entry in sides.split(b"\0")[1:] if entry]
        cleared = [b"0 %s\t%s" % (b"0" * len(head), entry.split(b"\t", 1)[1]) for entry in stages]
        git(folder, "update-index", "-z", "--index-info", stdin=b"".join(entry + b"\0" for entry in cleared + stages))
    return conflicts


def _has_own_work(inner: ExecutorPath) -> bool:
    return (inner / ".git").exists() and bool(
        git(inner, "status", "--porcelain") or git(inner, "rev-list", "-1", "HEAD", "--branches", "--not", "--remotes")
    )


def _regular_files(folder: ExecutorPath, old: str, new: str) -> list[tuple[bytes, bytes, bytes]]:
    """The mode, blob and path of each file that differs, apart from links and what was deleted."""
    fields = git_names(folder, "diff-tree", "-r", "--no-renames", old, new, "--")
    entries = ((facts.split(), path) for facts, path in zip(fields[::2], fields[1::2], strict=True))
    return [(facts[1], facts[3], path) for facts, path in entries if facts[1] in REGULAR]
