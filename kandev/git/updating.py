"""Merges a base into a checkout's branch, carrying the staged and the unstaged edits along.

Before any file changes, a ref records the checkout as it is and as it will be. So a crash loses nothing, and
`finish_update` completes the work later.
"""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import PurePosixPath

from kandev.errors import Conflict
from kandev.executors.paths import ExecutorPath, temporary_folder
from kandev.git.changes import scratch_index
from kandev.git.command import git, git_bytes, git_names, named, readable, try_git
from kandev.git.commits import commit_merge
from kandev.git.comparing import Base, merge_onto, trial_commit
from kandev.git.hooks import git_with_hooks
from kandev.git.merging import UPDATE_REASON, MergeConflict, contains
from kandev.git.repository import current_branch

RECORDS = "refs/kandev/updating"
ABSENT = b"000000"

# For each path that differs, the old and the new mode and blob.
Differences = dict[bytes, tuple[bytes, bytes]]


def update(folder: ExecutorPath, branch: str, base: Base, message: str) -> None:
    """Merge the base into `branch`, which the folder has checked out."""
    head, staged = git(folder, "rev-parse", "HEAD"), git(folder, "write-tree")
    files = _files(folder)

    def merged(tree: str, later: str = "") -> str:
        """Merge one version of the work. Where it conflicts, a `later` version that does not is taken."""
        result, conflicts = merge_onto(folder, base.onto, base.settled, trial_commit(folder, tree, [head]))
        if conflicts and not later:
            raise MergeConflict(conflicts)
        if not conflicts:
            return result
        differences = _differences(folder, result, later)
        return _with_changes(folder, result, {n: d for n, d in differences.items() if readable([n])[0] in conflicts})

    new_files = merged(files)
    new_staged = merged(staged, new_files)
    new_tree = merged(f"{head}^{{tree}}", new_staged)
    _require_nothing_in_the_way(folder, _differences(folder, files, new_files))
    is_fast_forward = contains(folder, base.tip, head) and new_tree == git(folder, "rev-parse", f"{base.tip}^{{tree}}")
    new_head = base.tip if is_fast_forward else commit_merge(folder, new_tree, [head, base.tip], message, branch=branch)

    if changed := _differences(folder, files, _files(folder)).keys() & _differences(folder, files, new_files):
        raise Conflict(f"{named(readable(sorted(changed)))} changed meanwhile, so nothing was updated. Try again.")
    before, after = _state(folder, files, staged, head), _state(folder, new_files, new_staged, new_head)
    git(folder, "update-ref", f"{RECORDS}/{branch}", trial_commit(folder, files, [before, after]))
    try:
        finish_update(folder, branch)
    except Conflict:
        if _files(folder) == files:  # otherwise, as on a full disk, the record is needed to finish it later
            git(folder, "update-ref", "-d", f"{RECORDS}/{branch}")
        raise
    git_with_hooks(folder, "hook", "run", "--ignore-missing", "post-merge", "--", "0")


def finish_update(folder: ExecutorPath, branch: str) -> None:
    """Carry out the recorded update, if there is one. A file that has been edited since is left alone."""
    record = f"{RECORDS}/{branch}"
    parts = [f"{record}^{state}{part}" for state in (1, 2) for part in ("^{tree}", "^^{tree}", "^^")]
    found = try_git(folder, "rev-parse", *parts)
    if found.code:
        return
    files, staged, head, new_files, new_staged, new_head = found.output.split()
    if current_branch(folder) == branch and git(folder, "rev-parse", "HEAD") == head:
        left_out = _update_files(folder, files, new_files)
        _update_index(folder, _differences(folder, staged, new_staged), left_out)
        git(folder, "update-ref", "-m", UPDATE_REASON, f"refs/heads/{branch}", new_head, head)
    git(folder, "update-ref", "-d", record)


def _files(folder: ExecutorPath) -> str:
    with scratch_index(folder, whole=True) as env:
        return git(folder, "write-tree", env=env)


def _state(folder: ExecutorPath, files: str, staged: str, head: str) -> str:
    return trial_commit(folder, files, [trial_commit(folder, staged, [head])])


def _update_files(folder: ExecutorPath, old: str, new: str) -> set[bytes]:
    """Write the files that differ between two trees. Return the paths that a sparse checkout leaves out."""
    wanted = _differences(folder, old, new)
    with scratch_index(folder, whole=True) as env:
        now = git(folder, "write-tree", env=env)
        edited = _differences(folder, old, now)
        added = [name for name, (before, _) in wanted.items() if before.startswith(ABSENT) and name not in edited]
        left_out = _skipped(folder, env) | _outside_sparse_checkout(folder, added)
        to_do = {
            name: sides
            for name, sides in wanted.items()
            if name not in left_out and (name not in edited or _is_cut_short(folder, edited[name][1], sides[1]))
        }
        # With sparse checkout on, git would remove the uncommitted files that are outside it.
        target = _with_changes(folder, now, to_do)
        git(folder, "-c", "core.sparseCheckout=false", "read-tree", "-m", "-u", now, target, env=env)
    return left_out


def _skipped(folder: ExecutorPath, env: Mapping[str, str]) -> set[bytes]:
    entries = git_bytes(folder, "ls-files", "-t", "-z", env=env).split(b"\0")
    return {entry[2:] for entry in entries if entry.startswith(b"S ")}


def _outside_sparse_checkout(folder: ExecutorPath, names: Sequence[bytes]) -> set[bytes]:
    """Return the names that the checkout leaves out, by checking empty files of these names out elsewhere."""
    if not names or try_git(folder, "config", "--type=bool", "core.sparseCheckout").output.strip() != "true":
        return set()
    empty = b"100644 " + git(folder, "hash-object", "-w", "--stdin").encode()
    tree = _with_changes(folder, git(folder, "mktree"), dict.fromkeys(names, (ABSENT, empty)))
    with temporary_folder(folder.backend, "kandev-sparse-") as scratch:
        (scratch / "files").make_folder()
        env = {"GIT_INDEX_FILE": f"{scratch}/index", "GIT_WORK_TREE": f"{scratch}/files"}
        git(folder, "read-tree", "--reset", "-u", tree, env=env)
        return _skipped(folder, env)


def _is_cut_short(folder: ExecutorPath, now: bytes, wanted: bytes) -> bool:
    """Return whether a file is missing or only begun, as git leaves the one that it was writing."""
    if now.startswith(ABSENT) or not (now.startswith(b"100") and wanted.startswith(b"100")):
        return now.startswith(ABSENT)
    written, whole = (git_bytes(folder, "cat-file", "blob", side.split()[1].decode()) for side in (now, wanted))
    return whole.startswith(written)


def _update_index(folder: ExecutorPath, differences: Differences, left_out: Collection[bytes]) -> None:
    git(folder, "update-index", "-z", "--index-info", stdin=_entries(differences))
    skipped = b"".join(name + b"\0" for name, (_, new) in differences.items() if name in left_out and new[:6] != ABSENT)
    git(folder, "update-index", "--skip-worktree", "-z", "--stdin", stdin=skipped)
    try_git(folder, "update-index", "-q", "--refresh")


def _require_nothing_in_the_way(folder: ExecutorPath, differences: Differences) -> None:
    """Refuse if a new file would replace an ignored one, which git would do without asking."""
    added = [os.fsdecode(name) for name, (old, _) in differences.items() if old.startswith(ABSENT)]
    known = {os.fsdecode(name) for name, (old, _) in differences.items() if not old.startswith(ABSENT)}
    parents = sorted({str(parent) for name in added for parent in PurePosixPath(name).parents})
    blocking = _not_folders(folder, parents)
    reachable = [name for name in added if not any(str(one) in blocking for one in PurePosixPath(name).parents)]
    if in_the_way := readable(sorted(blocking.union(folder.walk(reachable)) - known)):
        raise Conflict(
            f"The base adds {named(in_the_way)}, which would replace an ignored file in the task's folder. "
            "Nothing was updated. Ask the agent to move it away, then try again.",
            code="checkout_in_the_way",
            files=in_the_way,
        )


def _not_folders(folder: ExecutorPath, names: Sequence[str]) -> set[str]:
    kinds = folder.kinds(names, follow_links=False)
    return {name for name, kind in zip(names, kinds, strict=True) if kind not in ("", "folder")}


def _differences(folder: ExecutorPath, old: str, new: str) -> Differences:
    fields = git_names(folder, "diff-tree", "-r", "--no-renames", "--ignore-submodules=none", old, new, "--")
    rows = ((facts[1:].split(), name) for facts, name in zip(fields[::2], fields[1::2], strict=True))
    return {name: (facts[0] + b" " + facts[2], facts[1] + b" " + facts[3]) for facts, name in rows}


def _entries(differences: Differences) -> bytes:
    return b"".join(b"%s\t%s\0" % (new, name) for name, (_, new) in differences.items())


def _with_changes(folder: ExecutorPath, tree: str, differences: Differences) -> str:
    """Return `tree` with the new side of each of these paths."""
    with temporary_folder(folder.backend, "kandev-index-") as scratch:
        env = {"GIT_INDEX_FILE": f"{scratch}/index"}
        git(folder, "read-tree", tree, env=env)
        git(folder, "update-index", "-z", "--index-info", stdin=_entries(differences), env=env)
        return git(folder, "write-tree", env=env)
