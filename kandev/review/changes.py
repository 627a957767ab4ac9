"""Reads a task's changes, also once it is archived. These functions run git, so call them outside a transaction.

They write nothing to the user's repository. See `git/snapshots.py`.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from django.conf import settings
from filelock import FileLock

from kandev.checkouts import folders
from kandev.checkouts.models import Checkout
from kandev.core.versions import version_of
from kandev.errors import Conflict, NotFound
from kandev.executors.paths import ExecutorPath, on_this_machine
from kandev.git.changes import Changes, FileChange, between, commit_subjects, whole_patch
from kandev.git.command import GitError, git
from kandev.git.comparing import Base, Comparison, Proposal, branch_tips, compare
from kandev.git.merging import try_merge
from kandev.git.repository import existing_refs
from kandev.git.snapshots import Snapshots, cache_folder
from kandev.review.missing_base import MissingBase
from kandev.review.targets import proposal

LAST_COMPARISON = "comparison.json"


@dataclass(frozen=True)
class Work:
    """A task's work, and what merging it would change."""

    folder: ExecutorPath  # in which git can read its objects
    proposal: Proposal
    comparison: Comparison
    history: list[str]  # the trees of its commits
    changes: Changes
    may_have_inner_work: bool  # in a submodule or another repository inside its folder

    @property
    def target(self) -> str:
        return self.proposal.target

    @property
    def base(self) -> Base:
        return self.comparison.base

    @property
    def changes_in_folder(self) -> Changes:
        """The changes as the agent has them, without what the base has done to the same files since."""
        return between(self.folder, self.comparison.starts[0], self.proposal.tree)

    @property
    def version(self) -> str:
        return self.version_with(self.proposal.tree)

    def version_with(self, tree: str) -> str:
        """Return its version if its files were `tree`. Committing the files that were shown does not change that."""
        history = sorted(set(self.history) - {tree})  # a push also publishes files that were later removed
        return f"{version_of(self.target, self.changes.version, self.base.taken, history)}_{tree}"


def git_folder(checkout: Checkout) -> ExecutorPath:
    """Return a folder in which git can read the task's objects, uncommitted ones too. It can change no ref there."""
    return _snapshots(checkout)[0].folder


def work_of(checkout: Checkout) -> Work | None:
    """Return the checkout's work, committed or not, or None before the task's first start."""
    if checkout.repository and not (checkout.path or checkout.branch):
        return None
    snapshots, has_files = _snapshots(checkout)
    with _lock(checkout), _readable():
        for _ in range(2):  # a file may change while it is read
            with suppress(GitError):
                return _read_work(checkout, snapshots, has_files=has_files)
        snapshots.clear()  # a crash may have damaged the cache, or “git gc” removed an object that it relies on
        return _read_work(checkout, snapshots, has_files=has_files)


def changes_of(checkout: Checkout) -> Changes | None:
    """Return exactly what a merge would change, or None before the task's first start."""
    work = work_of(checkout)
    return work.changes if work else None


def forget_files(checkout: Checkout) -> None:
    """Have the next look hash the task's files again, as after a change to how git converts them."""
    with _lock(checkout), suppress(OSError):
        _snapshots(checkout)[0].forget()


def changed_file(checkout: Checkout, path: str) -> FileChange:
    changes = changes_of(checkout)
    for file in changes.files if changes else ():
        if file.path == path:
            return file
    raise NotFound(f"This task has not changed a file named {path!r}.")


def diff_variables(work: Work, changes: Changes) -> dict[str, str]:
    """Return the prompt variables that describe these changes, which are all or part of the work."""
    without = [changes.since] if changes is not work.changes else work.base.not_own
    return {
        "git_diff": whole_patch(work.folder, changes),
        "changed_files": "\n".join(one.path for one in changes.files),
        "diff_summary": f"{len(changes.files)} files changed, {changes.added} lines added, {changes.removed} removed",
        "commit_log": "\n".join(commit_subjects(work.folder, work.proposal.heads[:1], without, "--no-merges", "-200")),
    }


def _lock(checkout: Checkout) -> FileLock:
    return FileLock(Path(settings.DATA_DIR, "locks", f"changes-{checkout.task_id}"))


def _snapshots(checkout: Checkout) -> tuple[Snapshots, bool]:
    """Open the task's folder, or else its repository. Also return whether that has the task's files."""
    if checkout.repository is None:
        raise Conflict("This task has no repository, so it has no changes to compare.", code="no_repository")
    cache, folder = cache_folder(folders.own_folder(checkout)), folders.working_folder(checkout)
    with _readable():
        if folder and (folder / ".git").exists():
            with suppress(GitError):
                return Snapshots(folder, cache), True
            if checkout.branch and folders.linked_worktree(checkout):  # its repository has moved
                return Snapshots(folder, cache), True
        root = on_this_machine(folders.repository_root(checkout))
        if folder and folder.exists() and folder.list_folder():
            raise Conflict(
                f"The changes cannot be read, because {folder} is no longer a worktree of {root}. "
                "Check the repository's folder in the settings.",
                code="repository_unusable",
            )
        return Snapshots(root, on_this_machine(cache.path)), False


@contextmanager
def _readable() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise GitError(f"Kandev cannot read this task's changes: {error}") from error


def _read_work(checkout: Checkout, snapshots: Snapshots, *, has_files: bool) -> Work | None:
    folder = snapshots.folder
    work = _in_folder(checkout, snapshots) if has_files else _in_commits(checkout, folder)
    if work is None:
        return None
    if not (tips := branch_tips(folder, work.target)):
        raise MissingBase(work.target)
    key = version_of(asdict(work), tips, snapshots.objects_version())
    last = snapshots.read(LAST_COMPARISON)
    if last.get("key") == key:
        comparison = Comparison(**last["comparison"] | {"base": Base(**last["comparison"]["base"])})
    else:
        snapshots.write(LAST_COMPARISON, {})
        comparison = compare(folder, work)
        snapshots.keep_only([work.tree, comparison.since, comparison.tree], [*work.heads, comparison.base.tip])
        history = git(folder, "log", "--format=%T", work.heads[0], "--not", *comparison.base.not_own, "--").split()
        last = {"key": key, "comparison": asdict(comparison), "history": history}
        snapshots.write(LAST_COMPARISON, last)
    changes = between(folder, comparison.since, comparison.tree)
    has_inner = has_files and (
        changes.has_submodules or snapshots.has_untracked_repositories() or (folder / ".gitmodules").exists()
    )
    return Work(folder, work, comparison, last["history"], changes, has_inner)


def _in_folder(checkout: Checkout, snapshots: Snapshots) -> Proposal | None:
    if checkout.branch and any(snapshots.git_dir.kinds(["rebase-merge", "rebase-apply/rebasing"])):
        return _in_commits(checkout, snapshots.folder)  # in mid-rebase the folder has only a part of the work
    tree = snapshots.working_tree(respect_marks=not checkout.branch)
    heads = [git(snapshots.folder, "rev-parse", "HEAD"), *(snapshots.git_dir / "MERGE_HEAD").read().decode().split()]
    return proposal(checkout, tree, heads)


def _in_commits(checkout: Checkout, folder: ExecutorPath) -> Proposal | None:
    if checkout.saved_work:
        files, head = checkout.saved_work, f"{checkout.saved_work}^1"
        for branch in existing_refs(folder, f"refs/heads/{checkout.branch}"):  # a subtask may have been merged into it
            files, head = try_merge(folder, branch, checkout.saved_work)[0], branch
    elif not checkout.branch:
        return None
    elif found := existing_refs(folder, f"refs/heads/{checkout.branch}"):
        files = head = found[0]
    elif checkout.merged_head:
        files = head = checkout.merged_head
    else:
        raise Conflict(
            f"The changes cannot be read, because the task's folder and its branch {checkout.branch} are gone.",
            code="no_branch",
        )
    tree, head = git(folder, "rev-parse", f"{files}^{{tree}}", f"{head}^{{commit}}").split()
    return proposal(checkout, tree, [head], checked_out=False)
