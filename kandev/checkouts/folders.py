"""The folder in which a task's agent works. These run git: call them outside a write."""

import hashlib
import os
import shutil
from pathlib import Path

from django.conf import settings
from filelock import FileLock

from kandev.acp.processes import MARKER, end_processes
from kandev.agents.models import ExecutorType
from kandev.errors import Conflict, Invalid
from kandev.git.cloning import catch_up
from kandev.git.command import git, try_git
from kandev.git.completing import init_submodules, missing_filters
from kandev.git.copying import copy_ignored
from kandev.git.ignored import copy_files, files_under
from kandev.git.merging import named
from kandev.git.repository import current_branch, find_root
from kandev.git.saving import restore_work
from kandev.git.waiting import Check, always_wanted
from kandev.git.worktrees import add_worktree, branch_name, is_half_made, remove_worktree
from kandev.sessions.messages import add_message
from kandev.sessions.models import MessageType
from kandev.sessions.states import store
from kandev.tasks.models import Task


def own_folder(task: Task) -> Path:
    return Path(settings.DATA_DIR, "worktrees", task.pk)


def archive_folder(task: Task) -> Path:
    """Where an archived task's ignored files wait."""
    return Path(settings.DATA_DIR, "archive", task.pk)


def archived_files(task: Task) -> list[Path]:
    return [path.relative_to(archive_folder(task)) for path in files_under(archive_folder(task))]


def saved_ref(task: Task) -> str:
    return f"refs/kandev/saved/{task.pk}"


def lock(task: Task) -> FileLock:
    """Held by whoever makes, frees or commits in the task's folder."""
    return FileLock(Path(settings.DATA_DIR, "locks", f"task-{task.pk}"))


def repository_lock(task: Task) -> Path:
    """By folder, since several workspaces can have the same repository."""
    folder = task.repository.local_path if task.repository else ""
    return Path(settings.DATA_DIR, "locks", f"repository-{hashlib.sha256(folder.encode()).hexdigest()[:16]}")


def is_worktree(folder: Path) -> bool:
    return (folder / ".git").exists() and try_git(folder, "rev-parse", "--git-dir").code == 0


def ensure_folder(task: Task, check: Check = always_wanted) -> Path:
    """The task's worktree, made if it is missing; the user's checkout; or, with no repository, an empty folder."""
    with lock(task):
        task.refresh_from_db(fields=["branch", "worktree_path", "saved_work"])
        folder = own_folder(task)
        if task.repository is None:
            folder.mkdir(parents=True, exist_ok=True)
        elif task.executor_id == ExecutorType.LOCAL:
            folder = checkout(task)
        else:
            _ensure_worktree(task, folder, check)
        if task.worktree_path != str(folder):
            store(task, worktree_path=str(folder))
        return folder


def refresh_base(task: Task, check: Check = always_wanted) -> None:
    """In a clone of Kandev's own, bring the base branch up to date. A parent's branch is its agent's to move."""
    if not (task.repository and task.repository.is_clone) or (task.parent and task.parent.branch == task.base_branch):
        return
    if warning := catch_up(_root(task), task.base_branch, lock=repository_lock(task), check=check):
        _warn(task, "base_not_updated", [warning])


def _discard_half_made(task: Task) -> None:
    """No agent has worked in such a worktree. The git that was adding it may have outlived the server."""
    if is_half_made(folder := own_folder(task)):
        end_processes(_git_marker(task), None)
        remove_worktree(_root(task), folder, lock=repository_lock(task))


def _git_marker(task: Task) -> str:
    return f"worktree-{task.pk}"


def _ensure_worktree(task: Task, folder: Path, check: Check) -> None:
    _discard_half_made(task)
    missing = not (folder / ".git").exists()
    unfinished = missing or not task.worktree_path or task.saved_work
    if missing:
        _add_worktree(task, folder, check)
    elif not is_worktree(folder):  # its repository has moved, and may have been pointed at since
        git(checkout(task), "worktree", "repair", "--", str(folder))
    if not task.branch:  # the server stopped right after it made the worktree
        store(task, branch=current_branch(folder))
    if task.saved_work:
        _restore(task, folder)
    if unfinished:
        assert task.repository
        _warn(task, "not_copied", copy_ignored(_root(task), folder, task.repository.copy_files))
        _warn(task, "submodule_missing", init_submodules(folder, lock=repository_lock(task), check=check))
        _warn(task, "filter_missing", missing_filters(folder))


def _add_worktree(task: Task, folder: Path, check: Check) -> None:
    if not task.branch:
        _follow_parent(task, check)
        refresh_base(task, check)
    store(task, worktree_path="", prepared=False)  # it has a path again once it is complete
    branch, start = task.branch or branch_name(task.title, task.pk), task.saved_work and f"{task.saved_work}^1"
    add_worktree(
        _root(task),
        folder,
        branch=branch,
        base=task.base_branch,
        start=start,
        lock=repository_lock(task),
        env={MARKER: _git_marker(task)},
        check=check,
    )
    store(task, branch=branch)


def _follow_parent(task: Task, check: Check) -> None:
    """A subtask that was made before its parent had a branch starts from that branch after all."""
    parent = Task.objects.filter(pk=task.parent_id).first() if task.base_follows_parent else None
    if parent is None or parent.repository_id != task.repository_id:
        return
    if parent.busy and parent.executor_id != ExecutorType.LOCAL:  # the two may be starting side by side
        ensure_folder(parent, check)
    if parent.branch:
        store(task, base_branch=parent.branch, parent=parent)


def _restore(task: Task, folder: Path) -> None:
    conflicts = restore_work(folder, task.saved_work)
    copy_files(archived_files(task), archive_folder(task), folder)
    store(task, saved_work="")
    shutil.rmtree(archive_folder(task), ignore_errors=True)
    if conflicts:
        text = f"The branch moved on while this task was archived, so these hold conflict markers: {named(conflicts)}."
        _warn(task, "restored_with_conflicts", [text])


def _warn(task: Task, code: str, warnings: list[str]) -> None:
    if warnings and (session := task.latest_session):
        for text in warnings:
            add_message(session, MessageType.WARNING, text, data={"code": code})


def _root(task: Task) -> Path:
    """As `checkout`, but without running git where the folder plainly is a repository."""
    assert task.repository
    root = Path(task.repository.local_path)
    return root if os.path.isfile(root / ".git" / "HEAD") else checkout(task)  # noqa: PTH113 (`Path` may raise)


def checkout(task: Task) -> Path:
    """The user's own checkout of the task's repository."""
    assert task.repository
    try:
        return find_root(task.repository.local_path)
    except Invalid as refusal:
        raise Conflict(f"The task's repository cannot be used. {refusal.message}", code="repository_unusable") from None
