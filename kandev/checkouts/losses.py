"""What deleting a task would destroy. This runs git: call it outside a write."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from kandev.checkouts import folders
from kandev.checkouts.models import Checkout
from kandev.core.versions import version_of
from kandev.git import changes, ignored, saving
from kandev.git.command import try_git

if TYPE_CHECKING:
    from kandev.tasks.models import Task


@dataclass(frozen=True)
class Losses:
    """What deleting a task would destroy, apart from its conversation."""

    files: list[str]
    commits: list[str]
    version: str  # of the files' contents and the commits, for `require_seen`

    def __bool__(self) -> bool:
        return bool(self.files or self.commits)


def losses(task: "Task") -> Losses:
    found = [_losses_in(checkout) for checkout in task.checkouts.all()]
    files, commits = [file for one in found for file in one.files], [line for one in found for line in one.commits]
    return Losses(files, commits, version_of(*(one.version for one in found)))


def _losses_in(checkout: Checkout) -> Losses:
    files, commits = _files_and_commits(checkout)
    places = (folders.own_folder(checkout), folders.archive_folder(checkout))
    contents = [
        _digest(path) for name in files for place in places for path in sorted(ignored.files_under(place / name))
    ]
    return Losses(files, commits, version_of(files, contents, checkout.saved_work, commits))


def _digest(path: Path) -> str:
    if path.is_symlink():
        return str(path.readlink())
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _files_and_commits(checkout: Checkout) -> tuple[list[str], list[str]]:
    folder = folders.own_folder(checkout)
    if checkout.repository is None or (folder.is_dir() and not folders.is_worktree(folder)):
        files = (path for path in folder.rglob("*") if not path.is_dir() and path != folder / ".git")
        return sorted(str(path.relative_to(folder)) for path in files), []
    root = Path(checkout.repository.local_path)
    aside = ignored.not_in(root, folders.archived_files(checkout), folders.archive_folder(checkout))
    if not checkout.branch or try_git(root, "rev-parse", "--git-dir").code:
        return aside, []
    if folder.is_dir():
        paths, tips = changes.uncommitted(folder), [try_git(folder, "rev-parse", "HEAD").output.strip()]
        aside += saving.inner_work(folder) + ignored.not_in(root, ignored.worth_keeping(folder), folder)
    else:
        saved = checkout.saved_work
        paths, tips = [one.path for one in changes.between(root, f"{saved}^1", saved).files] if saved else [], []
    # A squashed commit counts as merged, though no other branch has it.
    elsewhere = [
        "--not",
        f"--exclude={checkout.branch}",
        "--branches",
        "--remotes",
        *filter(None, [checkout.merged_head]),
    ]
    log = try_git(
        root,
        "log",
        "--ignore-missing",
        "--no-merges",
        "--format=%h %s",
        f"refs/heads/{checkout.branch}",
        *tips,
        *elsewhere,
        "--",
    )
    return list(dict.fromkeys(paths + aside)), log.output.splitlines()
