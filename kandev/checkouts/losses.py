"""What deleting a task would destroy. This runs git, so call it outside a transaction."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING

from kandev.checkouts import folders
from kandev.checkouts.models import Checkout
from kandev.core.versions import version_of
from kandev.executors.paths import ExecutorPath, on_this_machine
from kandev.git import changes, ignored, saving
from kandev.git.command import readable, try_git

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
    folder, archive = folders.own_folder(checkout), folders.archive_folder(checkout)
    names, commits = _files_and_commits(checkout, folder, archive)
    contents = [place.digests(place.walk(names, skip=ignored.REBUILDABLE)) for place in (folder, archive)]
    return Losses(readable(names), commits, version_of(names, contents, checkout.saved_work, commits))


def _files_and_commits(checkout: Checkout, folder: ExecutorPath, archive: ExecutorPath) -> tuple[list[str], list[str]]:
    has_folder = folder.is_dir()
    if checkout.repository is None or (has_folder and not folders.is_worktree(folder)):
        return [name for name in folder.walk() if name != ".git"], []
    root = on_this_machine(checkout.repository.local_path)
    names = ignored.not_in(root, archive.walk(), archive)
    if not checkout.branch or try_git(root, "rev-parse", "--git-dir").code:
        return names, []
    if has_folder:
        changed = [os.fsdecode(name) for name in changes.uncommitted_names(folder)]
        names = changed + names + saving.inner_work(folder)
        names += ignored.not_in(root, ignored.worth_keeping(folder), folder)
        return list(dict.fromkeys(names)), _unmerged_commits(checkout, folder, "HEAD")
    if saved := checkout.saved_work:
        names = [file.path for file in changes.between(root, f"{saved}^1", saved).files] + names
    return list(dict.fromkeys(names)), _unmerged_commits(checkout, root)


def _unmerged_commits(checkout: Checkout, folder: ExecutorPath, *tips: str) -> list[str]:
    # A squashed commit counts as merged, though no other branch has it.
    elsewhere = [f"--exclude={checkout.branch}", "--branches", "--remotes", *filter(None, [checkout.merged_head])]
    options = ("--ignore-missing", "--no-merges", "--format=%h %s")
    log = try_git(folder, "log", *options, f"refs/heads/{checkout.branch}", *tips, "--not", *elsewhere, "--")
    return log.output.splitlines()
