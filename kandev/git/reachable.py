"""Finds the commits that removing a worktree or a branch would leave unreachable."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence

from kandev.executors.paths import ExecutorPath
from kandev.git.command import GitError, git, git_bytes, try_git
from kandev.git.inventory import repositories

LEFT_DETACHED = re.compile(r"^checkout: moving from ([0-9a-f]{40}|[0-9a-f]{64}) to ", re.MULTILINE)
AUTOSTASHES = ("rebase-merge/autostash", "rebase-apply/autostash", "MERGE_AUTOSTASH")
MERGES_TO_READ = 100
REMOTE_SECONDS = 10


def git_dir(folder: ExecutorPath) -> ExecutorPath:
    """Return the folder with the checkout's own HEAD and index."""
    return folder / os.fsdecode(git_bytes(folder, "rev-parse", "--absolute-git-dir").removesuffix(b"\n"))


def refs(folder: ExecutorPath, *prefixes: str) -> dict[str, str]:
    """Return the object of each ref under these prefixes."""
    listed = git(folder, "for-each-ref", "--format=%(refname) %(objectname)", "--", *prefixes)
    return {line.partition(" ")[0]: line.partition(" ")[2] for line in listed.split("\n") if line}


def left_behind(folder: ExecutorPath) -> list[str]:
    """Return the commits that only the worktree remembers, such as a detached HEAD that it moved away from."""
    own = git_dir(folder)
    stashed = [(own / name).read().decode().strip() for name in AUTOSTASHES]
    return [*_left_detached(own), *refs(folder, "refs/worktree").values(), *filter(None, stashed)]


def commits_only_in(folder: ExecutorPath, tips: Iterable[str], elsewhere: Iterable[str]) -> list[str]:
    """Return the short id and subject of each commit that `tips` reach and `elsewhere` does not, newest first.

    A merge that adds nothing to its parents is left out.
    """
    if not (wanted := list(tips)):
        return []
    revisions = "".join(f"{line}\n" for line in [*wanted, *(f"^{one}" for one in elsewhere)]).encode()
    options = ("--ignore-missing", "--no-commit-header", "--encoding=UTF-8", "--format=%H %P%x00%h %s", "--stdin")
    found, merges = [], 0
    for line in filter(None, git(folder, "rev-list", *options, stdin=revisions).split("\n")):
        ids, _, text = line.partition("\0")
        commit, *parents = ids.split()
        merges += len(parents) > 1
        if len(parents) < 2 or merges > MERGES_TO_READ or _has_own_changes(folder, commit):
            found.append(text)
    return found


def _has_own_changes(folder: ExecutorPath, merge: str) -> bool:
    return bool(git(folder, "diff-tree", "--cc", "--no-commit-id", "--no-ext-diff", "--no-textconv", merge))


def is_reachable(folder: ExecutorPath, commit: str, tips: Iterable[str]) -> bool:
    revisions = "".join(f"{line}\n" for line in [commit, *(f"^{one}" for one in tips)]).encode()
    done = try_git(folder, "rev-list", "--max-count=1", "--stdin", stdin=revisions)
    return done.code == 0 and not done.output


def was_rebased_onto(folder: ExecutorPath, commit: str, tip: str) -> bool:
    """Return whether `tip` has another commit with the same change, as after `git pull --rebase`."""
    return try_git(folder, "cherry", tip, commit, f"{commit}^").output.startswith("-")


def on_remotes(folder: ExecutorPath) -> tuple[list[str], list[str]]:
    """Ask the remotes for their branches. Return the commits that they have, and the remotes that did not answer."""
    tracked, tips, silent = refs(folder, "refs/remotes"), [], []
    for remote in git(folder, "remote").split():
        try:
            done = try_git(folder, "ls-remote", "--heads", "--", remote, time_limit=REMOTE_SECONDS)
        except GitError:
            done = None
        if done is None or done.code:
            silent.append(remote)
            continue
        heads = {line.partition("\trefs/heads/")[2]: line.partition("\t")[0] for line in done.output.splitlines()}
        missing = _missing(folder, list(heads.values()))
        # A branch that has moved on since the last fetch still has what it had then.
        tips += [tracked.get(f"refs/remotes/{remote}/{name}") if tip in missing else tip for name, tip in heads.items()]
    return [tip for tip in tips if tip], silent


def has_unpushed_commits(folder: ExecutorPath) -> bool:
    elsewhere = ("--remotes", *_fetched(git_dir(folder)))
    return bool(git(folder, "rev-list", "-1", "--ignore-missing", "HEAD", "--branches", "--not", *elsewhere, "--"))


def submodule_commits(folder: ExecutorPath) -> dict[str, list[str]]:
    """Return each submodule's commits and stashes that none of its remotes has. They go with the worktree."""
    paths = {git_dir(folder / prefix): prefix[:-1] for prefix, _ in repositories(folder) if prefix}
    modules = git_dir(folder) / "modules"
    # A submodule that was removed from the worktree still has its repository here.
    removed = {one: str(one.path.relative_to(modules.path)) for one in _git_dirs(modules) if one not in paths}
    found = {}
    for own, name in (paths | removed).items():
        run = ("rev-list", "--ignore-missing", "--first-parent", "--no-commit-header", "--format=%h %s")
        stashes = re.findall(r"^\w+ (\w+) ", (own / "logs/refs/stash").read().decode(errors="replace"), re.MULTILINE)
        tips = ("HEAD", "--branches", "refs/stash", *stashes, *_left_detached(own))
        env = {"GIT_DIR": str(own), "GIT_WORK_TREE": str(own)}  # its own files may be gone
        if commits := git(own, *run, *tips, "--not", "--remotes", *_fetched(own), "--", env=env):
            found[name] = commits.split("\n")
    return found


def _fetched(own: ExecutorPath) -> list[str]:
    """Return the commits of the last fetch. A submodule that is pinned off its branches is fetched by its id."""
    return re.findall(r"^(\w+)\t[^\t]*\t'\1' of ", (own / "FETCH_HEAD").read().decode(errors="replace"), re.MULTILINE)


def _left_detached(own: ExecutorPath) -> list[str]:
    entries = (own / "logs/HEAD").read().decode(errors="replace").split("\n")
    return list(dict.fromkeys(LEFT_DETACHED.findall("\n".join(entry.partition("\t")[2] for entry in entries))))


def _missing(folder: ExecutorPath, objects: Sequence[str]) -> set[str]:
    checked = git(folder, "cat-file", "--batch-check", stdin="".join(f"{one}\n" for one in objects).encode())
    return {line.split()[0] for line in checked.splitlines() if line.endswith(" missing")}


def _git_dirs(folder: ExecutorPath) -> Iterator[ExecutorPath]:
    if (folder / "HEAD").is_file():
        yield folder
        yield from _git_dirs(folder / "modules")
    elif folder.is_dir():
        for name in folder.list_folder():
            yield from _git_dirs(folder / name)
