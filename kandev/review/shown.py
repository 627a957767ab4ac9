"""The versions of a task's work that pages show, and that Commit, Update, Merge and Push then require.

A version ends with the tree of the files, so that a refusal can name those that differ.
"""

from dataclasses import dataclass

from kandev.checkouts.models import Checkout
from kandev.core.versions import require_seen, version_of
from kandev.executors.paths import ExecutorPath
from kandev.git import forges
from kandev.git.changes import Changes, working_tree
from kandev.git.command import try_git
from kandev.git.merging import differing_files, named
from kandev.review.changes import changes_of, git_folder
from kandev.review.merge_preview import merge_target, unmerged_since


@dataclass(frozen=True)
class Work:
    """A task's changes, and the branch that they would be merged into."""

    changes: Changes
    target: str
    history: set[str]

    @property
    def version(self) -> str:
        return _version(self.target, self.changes.since, self.history, self.changes.tree)


@dataclass(frozen=True)
class PushPreview:
    base_commits: list[str]
    version: str


def work_of(checkout: Checkout) -> Work | None:
    """Return the checkout's work, or None before the task's first start."""
    changes = changes_of(checkout)
    if changes is None:
        return None
    return Work(changes, merge_target(checkout), _history(checkout, git_folder(checkout), changes.since))


def preview_push(checkout: Checkout, work: Work) -> PushPreview:
    """List the base's commits that a push would also publish, since the remote lacks them. The diff omits them."""
    commits = forges.unpushed_commits(git_folder(checkout), work.changes.since)
    return PushPreview(commits, with_base_commits(work.version, commits))


def with_base_commits(version: str, commits: list[str]) -> str:
    """Return the version for a push: the work's version combined with the base commits that it publishes."""
    of_work = version.rpartition("-")[2]
    return f"{version_of(commits)}-{of_work}" if commits else of_work


class Seen:
    """Restricts an action to the version that the person saw. `None`, from the API, accepts any version."""

    def __init__(
        self, checkout: Checkout, folder: ExecutorPath, version: str | None, action: str, *, pushes: bool = False
    ) -> None:
        """`action` completes “Nothing was …”."""
        self._checkout, self._folder, self._version, self._action = checkout, folder, version, action
        if version is not None:
            self._target, self._since = merge_target(checkout), unmerged_since(checkout, folder)
            self._history = _history(checkout, folder, self._since)
            self._base_commits = forges.unpushed_commits(folder, self._since) if pushes else []

    def require(self, tree: str = "") -> None:
        """Refuse the action unless what it is about to act on, `tree` or else the folder's files, is what was shown."""
        if self._version is None:
            return
        tree = tree or working_tree(self._folder)
        now = with_base_commits(_version(self._target, self._since, self._history, tree), self._base_commits)
        files = []
        if self._version != now:
            self._checkout.announce("updated")  # an edit by hand sends no event, so open pages may be out of date
            files = differing_files(self._folder, self._version.rpartition("_")[2], tree)
        if files:
            what = f"This work has changed since you looked: {named(files)}."
        elif self._base_commits:
            what = f"The commits of “{self._target}” that this would publish have changed since you looked."
        else:
            what = f"This work, its commits or its base has changed since you looked. Its base is “{self._target}”."
        require_seen(self._version, now, f"{what} Nothing was {self._action}. Review it, then try again.", files=files)


def _history(checkout: Checkout, folder: ExecutorPath, since: str) -> set[str]:
    """Return the trees of the task's commits. They matter since a push also publishes files that were later removed."""
    tip = f"refs/heads/{checkout.branch}" if checkout.branch else "HEAD"
    return set(try_git(folder, "log", "--no-show-signature", "--format=%T", f"{since}..{tip}", "--").output.split())


def _version(target: str, since: str, history: set[str], tree: str) -> str:
    """Return the work's version, which does not change when the files that were shown are committed."""
    return f"{version_of(target, since, sorted(history - {tree}))}_{tree}"
