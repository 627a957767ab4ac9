"""What deleting a task would destroy. This runs git, so call it outside a transaction."""

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from kandev.checkouts import folders, unmerged
from kandev.checkouts.edits import edited_files
from kandev.checkouts.models import Checkout
from kandev.core.versions import version_of
from kandev.errors import Refusal
from kandev.executors.paths import ExecutorPath, on_this_machine
from kandev.git import reachable
from kandev.git.command import git, readable, try_git
from kandev.git.ignored import not_in
from kandev.git.inventory import changed_names, repositories, status_names, take_inventory

if TYPE_CHECKING:
    from kandev.tasks.models import Task

INSIDE_GIT_FOLDER = re.compile(r"(?<=/\.git)/.*", re.DOTALL)


@dataclass
class Losses:
    """What deleting a task would destroy, apart from its conversation."""

    files: list[str] = field(default_factory=list)
    commits: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)  # why more may be lost than is listed
    left_out: list[str] = field(default_factory=list)  # rebuildable folders, which are no loss
    version: str = ""  # of all that, and of the files' contents, for `require_seen`

    def __bool__(self) -> bool:
        return bool(self.files or self.commits or self.unchecked)


def losses(task: "Task") -> Losses:
    lost = Losses()
    for checkout in task.checkouts.all():
        one = _losses_in(checkout)
        lost.files += readable(one.files)
        lost.commits += one.commits
        lost.unchecked += readable(one.unchecked)
        lost.left_out += readable(one.left_out)
        lost.version += one.version
    return lost


def _losses_in(checkout: Checkout) -> Losses:
    lost, contents = Losses(), []
    try:
        _look(checkout, lost)
        places = folders.own_folder(checkout), folders.archive_folder(checkout)
        contents = [place.digests(place.walk(lost.files, without=lost.left_out)) for place in places]
    except (Refusal, OSError) as error:
        lost.unchecked.append(f"Kandev could not look at all of its work. {error}")
    lost.files = list(dict.fromkeys(INSIDE_GIT_FOLDER.sub("", name) for name in lost.files))
    # Git's messages can differ from one try to the next, so only their number counts.
    lost.version = version_of(lost.files, contents, checkout.saved_work, lost.commits, len(lost.unchecked))
    return lost


def _look(checkout: Checkout, lost: Losses) -> None:
    """Add to `lost`, so that what was found is listed even if a later step fails."""
    folder, archive = folders.own_folder(checkout), folders.archive_folder(checkout)
    worktree = folders.linked_worktree(checkout)
    if worktree is None:
        lost.files += [name for name in folder.walk() if name != ".git"]
    if checkout.repository is None or not checkout.branch:
        return
    root = on_this_machine(checkout.repository.local_path)
    lost.files += not_in(root, archive.walk(), archive)
    if not (root / ".git").exists() or try_git(root, "rev-parse", "--git-dir").code:
        lost.unchecked.append(
            f"Git cannot open the repository at {root}, so Kandev cannot tell which of the task's commits and saved "
            "files are nowhere else. If the repository has moved, give its new folder in the settings first."
        )
        return
    tips = [*unmerged.branch_tips(checkout), *reachable.refs(root, folders.left_behind_refs(checkout)).values()]
    if saved := checkout.saved_work:
        in_git = changed_names(root, f"{saved}^1", saved) + changed_names(root, f"{saved}^1", f"{saved}^2")
        lost.files[:0] = in_git
    if worktree:
        _look_in_worktree(checkout, worktree, root, lost)
        tips += [git(worktree, "rev-parse", "--revs-only", "HEAD"), *reachable.left_behind(worktree)]
    elif folder.exists() and not reachable.refs(root, f"refs/heads/{checkout.branch}"):
        lost.unchecked.append(f"The repository at {root} has no branch {checkout.branch} to look at.")
    _look_at_commits(checkout, root, list(filter(None, tips)), lost)


def _look_in_worktree(checkout: Checkout, worktree: ExecutorPath, root: ExecutorPath, lost: Losses) -> None:
    inner = [prefix for prefix, _ in repositories(worktree)]
    changed = [prefix + name for prefix in inner for name in status_names(worktree / prefix)]
    lost.files[:0] = changed
    found = take_inventory(worktree, edited_files(checkout))
    lost.files += found.altered + found.other_mode + not_in(root, found.extra, worktree)
    lost.left_out += found.left_out
    for name, commits in reachable.submodule_commits(worktree).items():
        lost.commits += readable(f"{commit} (in {name})" for commit in commits)


def _look_at_commits(checkout: Checkout, root: ExecutorPath, tips: list[str], lost: Losses) -> None:
    kept = unmerged.elsewhere(checkout, root)
    commits = reachable.commits_only_in(root, tips, kept)
    if commits and (remotes := reachable.remotes_with(root, tips, kept)):
        pushed, silent = reachable.on_remotes(root, remotes)
        commits = reachable.commits_only_in(root, tips, kept + pushed)
        if commits and silent:
            lost.unchecked.append(
                f"Some commits were pushed, but {', '.join(silent)} did not say if it still has them."
            )
    lost.commits[:0] = commits
