"""Works out what merging some work would change on its target branch, leaving out the commits of others.

The review and the merge both come from `compare`, so they cannot differ.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from kandev.executors.paths import ExecutorPath
from kandev.git.command import GitError, git, try_git
from kandev.git.merging import GitTooOld, contains, merge_reason, try_merge
from kandev.git.repository import resolve_branch

REFLOG_ENTRIES = 1000
MADE_A_COMMIT = re.compile(r"(commit|cherry-pick|revert|am|kandev: merge)\b|.*\((pick|reword|edit|squash|fixup)\):")
# With a fixed author and date, the same trial is always the same object.
TRIAL = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "Kandev"), ("EMAIL", "kandev@localhost"), ("DATE", "4000000000 +0000"))
}


@dataclass(frozen=True)
class Proposal:
    """Some work, and the branch to merge it into."""

    target: str
    tree: str
    heads: list[str]  # its commit, and any that it is in the middle of merging
    branch: str  # its own, if it has one
    checked_out: bool  # whether the folder's HEAD is the work's own
    merged_commit: str  # of its last merge
    merges: list[tuple[str, str]]  # of it and of the work that it builds on: the head that was merged, and the result


@dataclass(frozen=True)
class Base:
    """The target branch, and how the work's history relates to it."""

    tip: str
    onto: str  # what a merge builds on: the tip, or the commit that it is first fast-forwarded to
    taken: list[str]  # the newest commits that the work has from a remote branch, and that the target lacks
    remote_branch: str
    diverged: bool  # whether the target cannot be fast-forwarded to those
    squashed: list[str]  # commits whose changes the target has in another commit
    dropped: list[str]  # the newest commits that the work has from the target, which has since been rewritten or reset

    @property
    def settled(self) -> list[str]:
        """Commits that the target lacks, but whose changes must not be merged."""
        return [*self.squashed, *self.dropped]

    @property
    def not_own(self) -> list[str]:
        return [self.tip, *self.taken, *self.settled]


@dataclass(frozen=True)
class Comparison:
    """The merge would turn `since` into `tree`. If it conflicts, they give the work's own changes instead."""

    base: Base
    since: str
    tree: str
    starts: list[str]  # the newest commits in the work's history that are not its own
    conflicts: list[str]
    reconciles: bool = False  # whether the work resolves a conflict between a diverged target and its remote branch


def compare(folder: ExecutorPath, work: Proposal, *, exact: bool = False) -> Comparison:
    """Unless it must be `exact`, a git that is too old to merge gives the work's own changes."""
    base, head = read_base(folder, work), trial_commit(folder, work.tree, work.heads)
    starts = try_git(folder, "merge-base", "--all", head, *base.not_own).output.split()
    if not starts:
        raise GitError(f"This work has no history in common with “{work.target}”, so the two cannot be compared.")
    if starts == [base.onto]:
        return Comparison(base, base.onto, work.tree, starts, [])
    try:
        onto = since = base.onto
        if base.diverged:  # compare with the target as it will be once it is up to date
            since, clashes = try_merge(folder, base.tip, base.taken[-1])
            if clashes and contains(folder, head, base.tip):  # only this work can bring the two together
                return Comparison(base, base.tip, work.tree, starts, [], reconciles=True)
            since = f"{base.taken[-1]}^{{tree}}" if clashes else since
            onto = trial_commit(folder, since, [base.tip, *base.taken])
        tree, conflicts = merge_onto(folder, onto, base.settled, head)
    except GitTooOld:
        if exact:
            raise
        return Comparison(base, starts[0], work.tree, starts, [])
    if conflicts:
        return Comparison(base, starts[0], work.tree, starts, conflicts)
    return Comparison(base, since, tree, starts, [])


def merge_onto(folder: ExecutorPath, onto: str, settled: Sequence[str], head: str) -> tuple[str, list[str]]:
    """As `try_merge`, but without the changes that `head` has from the `settled` commits."""
    if not settled:
        return try_merge(folder, onto, head)
    grafted = trial_commit(folder, f"{onto}^{{tree}}", [onto, *settled])
    tree, conflicts = try_merge(folder, grafted, head)
    # Work that has merged both versions of its base has resolved them already, and could never do so again.
    if conflicts and len(git(folder, "merge-base", "--all", grafted, head).split()) > 1:
        return try_merge(folder, onto, head)
    return tree, conflicts


def trial_commit(folder: ExecutorPath, tree: str, parents: Sequence[str]) -> str:
    return git(folder, "commit-tree", "-m", "Trial", *(f"-p{parent}" for parent in parents), tree, env=TRIAL)


def branch_tips(folder: ExecutorPath, name: str) -> str:
    """Return a line for each local or remote branch of this name: its commit, its ref and its upstream."""
    refs = (f"refs/heads/{name}", f"refs/remotes/*/{name}")
    listing = git(folder, "for-each-ref", "--format=%(objectname) %(refname) %(upstream)", "--", *refs)
    upstreams = [line.split(" ")[2] for line in listing.splitlines()]
    if others := [ref for ref in upstreams if ref.startswith("refs/remotes/") and f" {ref} " not in listing]:
        return listing + "\n" + git(folder, "for-each-ref", "--format=%(objectname) %(refname) ", "--", *others)
    return listing


def read_base(folder: ExecutorPath, work: Proposal) -> Base:
    ref = resolve_branch(folder, work.target)
    rows = [line.split(" ") for line in branch_tips(folder, work.target).splitlines() if line]
    tip, upstream = next((commit, upstream) for commit, name, upstream in rows if name == ref)
    remotes = {name: commit for commit, name, _ in rows if name.startswith("refs/remotes/")}
    squashed = [head for head, result in work.merges if _is_squashed(folder, work, tip, head, result)]
    lacking = _history(folder, work.heads, [tip, *squashed])
    if not lacking:
        return Base(tip, tip, [], "", False, squashed, [])

    logs = _reflogs(folder, [ref, *remotes])
    own = _own_commits(folder, work, lacking, logs)
    taken: dict[str, str] = {}
    for name, commit in remotes.items():
        found = set(_history(folder, [commit], [tip])).intersection(lacking)
        # Work that was pushed to some other remote, as to deploy it, is still to be merged.
        is_upstream = name == (upstream if upstream in remotes else f"refs/remotes/origin/{work.target}")
        taken = dict.fromkeys(found if is_upstream else found - own, name) | taken
    once_had = set(_history(folder, [commit for commit, _ in logs], [tip])).intersection(lacking)
    newest, dropped = _newest(set(taken), lacking), _newest(once_had - own - set(taken), lacking)
    diverged = len(newest) > 1 or any(not contains(folder, commit, tip) for commit in newest)
    onto = newest[0] if newest and not diverged else tip
    remote_branch = taken[newest[0]].removeprefix("refs/remotes/") if newest else ""
    return Base(tip, onto, newest, remote_branch, diverged, squashed, dropped)


def _is_squashed(folder: ExecutorPath, work: Proposal, tip: str, head: str, result: str) -> bool:
    """Return whether the target has the changes of an earlier merge in a way that git cannot see by itself."""
    if contains(folder, tip, head) or try_git(folder, "rev-list", "--quiet", "--no-walk", head, result, "--").code:
        return False
    if contains(folder, tip, result):
        return not any(contains(folder, one, result) for one in work.heads)
    # The target was rewritten since: either rebased, or reset to undo that merge.
    if try_git(folder, "merge-base", tip, result).code:
        return False
    return try_merge(folder, tip, result) == (git(folder, "rev-parse", f"{tip}^{{tree}}"), [])


def _history(folder: ExecutorPath, tips: Sequence[str], without: Sequence[str]) -> dict[str, list[str]]:
    """Return each commit that only `tips` have, with its parents. Parents come first."""
    revisions = "".join(f"{one}\n" for one in (*tips, *(f"^{one}" for one in without))).encode()
    options = ("--ignore-missing", "--topo-order", "--reverse", "--parents", "--stdin")
    rows = (line.split() for line in git(folder, "rev-list", *options, stdin=revisions).splitlines())
    return {commit: parents for commit, *parents in rows}


def _newest(commits: set[str], history: dict[str, list[str]]) -> list[str]:
    return sorted(commits.difference(*(history[commit] for commit in commits)))


def _reflogs(folder: ExecutorPath, refs: Sequence[str]) -> list[tuple[str, str]]:
    """Return the commits that these refs have pointed at, each with the reason."""
    options = ("--walk-reflogs", f"-{REFLOG_ENTRIES}", "--format=%H %gs")
    lines = (line for ref in refs for line in try_git(folder, "log", *options, ref, "--").output.split("\n") if line)
    return [(commit, reason) for commit, _, reason in (line.partition(" ") for line in lines)]


def _own_commits(
    folder: ExecutorPath, work: Proposal, history: dict[str, list[str]], target_logs: list[tuple[str, str]]
) -> set[str]:
    """Return the commits that are known to hold the work itself. They stay its own if the target drops them."""
    refs = [*([f"refs/heads/{work.branch}"] if work.branch else []), *(["HEAD"] if work.checked_out else [])]
    own = {commit for commit, reason in _reflogs(folder, refs) if MADE_A_COMMIT.match(reason)}
    own |= {commit for commit, reason in target_logs if reason.partition(": Fast")[0] == merge_reason(work.branch)}
    own |= {one for head, result in work.merges if result == work.merged_commit for one in (head, result)}
    own &= history.keys()
    for commit, parents in history.items():
        if own.intersection(parents):
            own.add(commit)
    return own
