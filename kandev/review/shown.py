"""What Commit, Update, Merge and Push require: the version that the person saw, and consent to any conflict markers.

A version ends with the tree of the files, so that a refusal can name those that differ.
"""

from dataclasses import dataclass, replace

from kandev.checkouts.models import Checkout
from kandev.core.versions import require_seen, version_of
from kandev.errors import Conflict
from kandev.executors.paths import ExecutorPath
from kandev.git import forges
from kandev.git.changes import between
from kandev.git.command import git, named
from kandev.git.commits import next_parents
from kandev.git.comparing import Comparison
from kandev.git.markers import files_with_markers
from kandev.git.merging import differing_files
from kandev.review.changes import Work, forget_files, work_of


class ConflictMarkers(Conflict):
    code = "conflict_markers"

    def __init__(self, files: list[str], action: str) -> None:
        what = f"There are conflict markers in {named(files)}. Nothing was {action}. Ask the agent to resolve them, or"
        super().__init__(
            f"{what} confirm that they are meant to be there.",
            api_message=f"{what} set allow_conflict_markers if they are meant to be there.",
            files=files,
        )


@dataclass(frozen=True)
class PushPreview:
    base_commits: list[str]
    version: str


def preview_push(checkout: Checkout, work: Work) -> PushPreview:
    """List the base's commits that a push would also publish, since the remote lacks them. The diff omits them."""
    commits = _base_commits(work)
    return PushPreview(commits, with_base_commits(work.version, commits))


def with_base_commits(version: str, commits: list[str]) -> str:
    """Return the version for a push: the work's version combined with the base commits that it publishes."""
    of_work = version.rpartition("-")[2]
    return f"{version_of(commits)}-{of_work}" if commits else of_work


def conflict_markers(work: Work, tree: str = "", *, uncommitted: bool = False) -> list[str]:
    """Return the files to which the work, or only its uncommitted part, adds conflict markers."""
    before = work.proposal.heads if uncommitted else [*work.comparison.starts, work.comparison.since]
    return files_with_markers(work.folder, before, tree or work.proposal.tree)


class Seen:
    """Restricts an action to the version that the person saw. `None`, from the API, accepts any version."""

    def __init__(
        self,
        checkout: Checkout,
        folder: ExecutorPath,
        version: str | None,
        action: str,
        *,
        pushes: bool = False,
        allow_conflict_markers: bool = False,
    ) -> None:
        """`action` completes “Nothing was …”."""
        self._checkout, self._folder, self._version, self._action = checkout, folder, version, action
        self._allow_markers, self._only_commits = allow_conflict_markers, action == "committed"
        # A commit needs no base, so it works even if that is gone.
        self.work = None if self._only_commits and version is None else work_of(checkout)
        self._base_commits = _base_commits(self.work) if pushes and self.work else []

    def require(self, tree: str = "") -> None:
        """Refuse unless the folder's files are what was shown. Given the `tree` that is to land, check that."""
        if self.work:
            self._require_version(self.work, tree or self.work.proposal.tree)
        if tree and not self._allow_markers and (files := self._markers(tree)):
            raise ConflictMarkers(files, self._action)

    def require_outcome(self, comparison: Comparison) -> None:
        """Refuse if the base has moved, since this was made, in a way that changes what lands."""
        if self.work and self._version is not None:
            changes = between(self.work.folder, comparison.since, comparison.tree)
            self._require_version(replace(self.work, comparison=comparison, changes=changes), self.work.proposal.tree)

    def _markers(self, tree: str) -> list[str]:
        if self.work:
            return conflict_markers(self.work, tree, uncommitted=self._only_commits)
        parents = git(self._folder, "rev-parse", *next_parents(self._folder)).split()
        return files_with_markers(self._folder, parents, tree)

    def _require_version(self, work: Work, tree: str) -> None:
        now = with_base_commits(work.version_with(tree), self._base_commits)
        if self._version in (None, now):
            return
        files = differing_files(work.folder, self._version.rpartition("_")[2], tree)
        if tree != work.proposal.tree:
            forget_files(self._checkout)
        self._checkout.announce("updated")  # an edit by hand sends no event, so open pages may be out of date
        if files:
            what = f"This work has changed since you looked: {named(files)}."
        elif self._base_commits:
            what = f"The commits of “{work.target}” that this would publish have changed since you looked."
        else:
            what = f"This work, its commits or its base has changed since you looked. Its base is “{work.target}”."
        require_seen(self._version, now, f"{what} Nothing was {self._action}. Review it, then try again.", files=files)


def _base_commits(work: Work) -> list[str]:
    starts, branches = work.comparison.starts, (work.proposal.branch, work.target)
    commits = (commit for start in starts for commit in forges.unpushed_commits(work.folder, start, *branches))
    return list(dict.fromkeys(commits))
