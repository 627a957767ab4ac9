"""Finds the commits that removing a worktree or a branch would leave unreachable."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from kandev.executors.paths import ExecutorPath
from kandev.git.command import GitError, git, try_git
from kandev.git.inventory import repositories
from kandev.git.repository import git_dir

LEFT_DETACHED = re.compile(r"^checkout: moving from ([0-9a-f]{40}|[0-9a-f]{64}) to ", re.MULTILINE)
PUSHED = re.compile(r"^(\w+) .*\tupdate by push$", re.MULTILINE)  # in a reflog. It starts with the commit before.
AUTOSTASHES = ("rebase-merge/autostash", "rebase-apply/autostash", "MERGE_AUTOSTASH")
MERGES_TO_READ = 100
REMOTE_SECONDS = 10

Env = Mapping[str, str] | None


def refs(folder: ExecutorPath, *prefixes: str, env: Env = None) -> dict[str, str]:
    """Return the object of each ref under these prefixes."""
    listed = git(folder, "for-each-ref", "--format=%(refname) %(objectname)", "--", *prefixes, env=env)
    return {line.partition(" ")[0]: line.partition(" ")[2] for line in listed.split("\n") if line}


def left_behind(folder: ExecutorPath) -> list[str]:
    """Return the commits that only the worktree remembers, such as a detached HEAD that it moved away from."""
    own = git_dir(folder)
    stashed = [_text(own / name).strip() for name in AUTOSTASHES]
    return [*_left_detached(own), *refs(folder, "refs/worktree").values(), *filter(None, stashed)]


def commits_only_in(folder: ExecutorPath, tips: Iterable[str], elsewhere: Iterable[str]) -> list[str]:
    """Return the short id and subject of each commit that `tips` reach and `elsewhere` does not, newest first.

    A merge that adds nothing to its parents is left out.
    """
    if not (wanted := list(tips)):
        return []
    revisions = _revisions(wanted, elsewhere)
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
    done = try_git(folder, "rev-list", "--max-count=1", "--stdin", stdin=_revisions([commit], tips))
    return done.code == 0 and not done.output


def was_rebased_onto(folder: ExecutorPath, commit: str, tip: str) -> bool:
    """Return whether `tip` has other commits with all that this one brought in, as after `git pull --rebase`."""
    marks = {line[0] for line in try_git(folder, "cherry", tip, commit, f"{commit}^").output.splitlines()}
    return marks == {"-"}


def on_remotes(folder: ExecutorPath, remotes: Iterable[str], env: Env = None) -> tuple[list[str], list[str]]:
    """Ask the remotes for their branches. Return the commits that they have, and the remotes that did not answer."""
    tracked, tips, silent = refs(folder, "refs/remotes", env=env), [], []
    for remote in remotes:
        try:
            done = try_git(folder, "ls-remote", "--heads", "--", remote, env=env, time_limit=REMOTE_SECONDS)
        except GitError:
            done = None
        if done is None or done.code:
            silent.append(remote)
            continue
        heads = {line.partition("\trefs/heads/")[2]: line.partition("\t")[0] for line in done.output.splitlines()}
        missing = _missing(folder, list(heads.values()), env)
        # A branch that has moved on since the last fetch still has what it had then.
        tips += [tracked.get(f"refs/remotes/{remote}/{name}") if tip in missing else tip for name, tip in heads.items()]
    return [tip for tip in tips if tip], silent


def remotes_with(folder: ExecutorPath, tips: Sequence[str], elsewhere: Sequence[str]) -> list[str]:
    """Return the remotes that had, at the last fetch or push, a commit that `tips` reach and `elsewhere` does not."""

    def count(*more: str) -> str:
        revisions = _revisions(tips, [*elsewhere, *more])
        return git(folder, "rev-list", "--ignore-missing", "--count", "--stdin", stdin=revisions)

    remotes, total = git(folder, "remote").split(), count()
    return [remote for remote in remotes if count(*refs(folder, f"refs/remotes/{remote}").values()) != total]


def has_unpushed_commits(folder: ExecutorPath) -> bool:
    elsewhere = ("--remotes", *_fetched(git_dir(folder)))
    return bool(git(folder, "rev-list", "-1", "--ignore-missing", "HEAD", "--branches", "--not", *elsewhere, "--"))


def submodule_commits(folder: ExecutorPath) -> dict[str, list[str]]:
    """Return each submodule's commits and stashes that none of its remotes has. They go with the worktree."""
    paths = {git_dir(folder / prefix): prefix[:-1] for prefix, _ in repositories(folder) if prefix}
    modules = git_dir(folder) / "modules"
    # A submodule that was removed from the worktree still has its repository here.
    removed = {one: str(one.path.relative_to(modules.path)) for one in _git_dirs(modules) if one not in paths}
    return {name: commits for own, name in (paths | removed).items() if (commits := _own_commits(own))}


def _own_commits(own: ExecutorPath) -> list[str]:
    """Return the commits of a submodule's repository that no remote has. A remote that was pushed to is asked."""
    env = {"GIT_DIR": str(own), "GIT_WORK_TREE": str(own)}  # its own files may be gone
    stashes = re.findall(r"^\w+ (\w+) ", _text(own / "logs/refs/stash"), re.MULTILINE)
    tips = ["HEAD", *refs(own, "refs/heads", "refs/stash", env=env).values(), *stashes, *_left_detached(own)]

    def lacking_in(elsewhere: Iterable[str]) -> list[str]:
        options = ("--ignore-missing", "--first-parent", "--no-commit-header", "--format=%h %s", "--stdin")
        listed = git(own, "rev-list", *options, stdin=_revisions(tips, elsewhere), env=env)
        return listed.split("\n") if listed else []

    tracked = refs(own, "refs/remotes", env=env)
    before_push = {ref: found[1] for ref in tracked if (found := PUSHED.search(_text(own / "logs" / ref)))}
    pushed = {tracked[ref] for ref in before_push}
    cloned = [*(set(tracked.values()) - pushed), *before_push.values(), *_fetched(own)]
    commits = lacking_in(cloned)
    if commits and pushed:
        commits = lacking_in(cloned + on_remotes(own, {ref.split("/")[2] for ref in before_push}, env)[0])
    return commits


def _revisions(tips: Iterable[str], elsewhere: Iterable[str]) -> bytes:
    return "".join(f"{line}\n" for line in [*tips, *(f"^{one}" for one in elsewhere)]).encode()


def _text(file: ExecutorPath) -> str:
    return file.read().decode(errors="replace")


def _fetched(own: ExecutorPath) -> list[str]:
    """Return the commits of the last fetch. A submodule that is pinned off its branches is fetched by its id."""
    return re.findall(r"^(\w+)\t[^\t]*\t'\1' of ", _text(own / "FETCH_HEAD"), re.MULTILINE)


def _left_detached(own: ExecutorPath) -> list[str]:
    entries = _text(own / "logs/HEAD").split("\n")
    return list(dict.fromkeys(LEFT_DETACHED.findall("\n".join(entry.partition("\t")[2] for entry in entries))))


def _missing(folder: ExecutorPath, objects: Sequence[str], env: Env) -> set[str]:
    checked = git(folder, "cat-file", "--batch-check", stdin=_revisions(objects, []), env=env)
    return {line.split()[0] for line in checked.splitlines() if line.endswith(" missing")}


def _git_dirs(folder: ExecutorPath) -> Iterator[ExecutorPath]:
    if (folder / "HEAD").is_file():
        yield folder
        yield from _git_dirs(folder / "modules")
    elif folder.is_dir():
        for name in folder.list_folder():
            yield from _git_dirs(folder / name)
