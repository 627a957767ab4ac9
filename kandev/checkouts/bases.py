"""A base branch and its remote. These functions run git, so call them outside a transaction.

Kandev fetches the base of any repository. It moves the branch by itself only in its own clones.
"""

from dataclasses import dataclass
from pathlib import Path

from kandev.checkouts.models import Checkout
from kandev.core.versions import version_of
from kandev.errors import Refusal
from kandev.executors.paths import on_this_machine
from kandev.git import fetching
from kandev.git.command import git, try_git
from kandev.git.merging import advance
from kandev.git.remotes import RemoteBranch, may_have_remote, remote_commit, upstream_of
from kandev.git.repository import existing_refs
from kandev.git.waiting import Check, always_wanted, holding


@dataclass(frozen=True)
class BaseStatus:
    """How a base branch compared with its remote at the last fetch."""

    branch: str
    upstream: RemoteBranch
    is_clone: bool
    local_commit: str  # empty where there is no such branch
    remote_commit: str
    ahead: int
    behind: int
    rewritten: bool  # the remote once had all of the branch, and has dropped some of it by a forced push
    fetching: bool
    fetch_problem: str

    @property
    def diverged(self) -> bool:
        return bool(self.ahead and self.behind)

    @property
    def version(self) -> str:
        return version_of(self.branch, self.local_commit, self.remote_commit)

    @property
    def warning(self) -> str:
        """Why the branch may lack commits of its remote, or ""."""
        if self.rewritten:
            return (
                f"{self.upstream} was rewritten by a forced push, and “{self.branch}” still has the old commits. "
                "You can reset it under Changes."
            )
        if self.diverged:
            return (
                f"“{self.branch}” and {self.upstream} have diverged: each has commits that the other lacks "
                f"({self.ahead:,} and {self.behind:,}). You can merge them under Changes."
            )
        if self.behind:
            commits = f"{self.behind:,} commit{'s' if self.behind > 1 else ''}"
            return f"“{self.branch}” is {commits} behind {self.upstream}. You can bring it up to date under Changes."
        unknown = f"“{self.branch}” may be behind {self.upstream}"
        if self.fetching:
            return f"{unknown}, which has not answered yet. Changes will show whether it is."
        return f"{unknown}, which could not be fetched. {self.fetch_problem}" if self.fetch_problem else ""


@dataclass(frozen=True)
class Base:
    root: Path
    branch: str
    upstream: RemoteBranch
    is_clone: bool
    lock: Path  # the repository's

    def fetch(self, max_age: float | None = None) -> fetching.Fetch:
        lock = self.lock.with_suffix(".fetch")
        return fetching.start_fetch(self.root, self.upstream, lock=lock, everything=self.is_clone, max_age=max_age)

    def decides_start(self) -> bool:
        """Return whether a fetch can change the commit that a new task starts from."""
        return self.is_clone or not existing_refs(self.root, f"refs/heads/{self.branch}")

    def status(self, fetch: fetching.Fetch | None = None) -> BaseStatus:
        """Compare the two. Pass the fetch that was waited for, since another task may have begun the next one."""
        fetch = fetch or fetching.latest_fetch(self.root, self.upstream)
        running, problem = (True, "") if fetch and fetch.running else (False, fetch.problem if fetch else "")
        ours = try_git(self.root, "rev-parse", "--verify", "--quiet", f"refs/heads/{self.branch}").output.strip()
        theirs, ahead, behind = remote_commit(self.root, self.upstream), 0, 0
        if ours and theirs and ours != theirs:
            counts = git(self.root, "rev-list", "--left-right", "--count", f"{ours}...{theirs}", "--")
            ahead, behind = map(int, counts.split())
        rewritten = bool(ahead) and self._last_shared(ours) == ours
        return BaseStatus(
            self.branch, self.upstream, self.is_clone, ours, theirs, ahead, behind, rewritten, running, problem
        )

    def _last_shared(self, commit: str) -> str:
        """Return the newest commit in this one's history that the remote's branch has ever been at, or ""."""
        return try_git(self.root, "merge-base", "--fork-point", self.upstream.ref, commit).output.strip()

    def fast_forward(self, check: Check = always_wanted) -> BaseStatus:
        """Move the branch to its remote's commit if it is only behind. Return how they compare afterwards."""
        if not (status := self.status()).behind or status.ahead:
            return status
        with holding(self.lock, check):
            if (status := self.status()).behind and not status.ahead:
                advance(on_this_machine(self.root), self.branch, status.local_commit, status.remote_commit)
        return self.status()

    def refresh(self, check: Check = always_wanted) -> str:
        """Fetch, and fast-forward a clone's branch. Return a warning if it may be behind."""
        (fetch := self.fetch()).wait_unless_slow(fetching.START_SECONDS, check)
        try:
            if self.is_clone:
                self.fast_forward(check)
            return self.status(fetch).warning
        except Refusal as refusal:
            return f"“{self.branch}” was not brought up to date with {self.upstream}. {refusal.message}"


def find_base(checkout: Checkout, branch: str, *, lock: Path) -> Base | None:
    """Return None where there is no remote, and for another task's branch, which is left to its agent."""
    repository = checkout.repository
    if repository is None or not branch or Checkout.objects.filter(repository=repository, branch=branch).exists():
        return None
    root = Path(repository.local_path)
    upstream = upstream_of(root, branch) if may_have_remote(root) else None
    return Base(root, branch, upstream, repository.is_clone, lock) if upstream else None
