"""The folder in which a task's agent works. These run git and scripts: call them outside a write."""

import hashlib
import shutil
from collections.abc import Mapping
from pathlib import Path

from django.conf import settings
from filelock import FileLock

from kandev.board.models import Task
from kandev.conversations.messages import add_message
from kandev.conversations.models import MessageType
from kandev.conversations.states import store
from kandev.errors import Conflict, Invalid
from kandev.executors.process import masked, run_process
from kandev.git.command import git, try_git
from kandev.git.merging import named
from kandev.git.repository import current_branch, find_root
from kandev.git.saving import bring_back_ignored, restore_work
from kandev.git.worktrees import add_worktree, branch_name
from kandev.profiles import env_vars
from kandev.profiles.models import ExecutorType

SHOWN_OUTPUT = 4000


def own_folder(task: Task) -> Path:
    return Path(settings.DATA_DIR, "worktrees", task.pk)


def shelf(task: Task) -> Path:
    """Where an archived task's ignored files wait."""
    return Path(settings.DATA_DIR, "archive", task.pk)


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


def ensure_folder(task: Task) -> Path:
    """The task's worktree, made if it is missing; the user's checkout; or, with no repository, an empty folder."""
    with lock(task):
        task.refresh_from_db(fields=["branch", "worktree_path", "saved_work"])
        folder = own_folder(task)
        if task.repository is None:
            folder.mkdir(parents=True, exist_ok=True)
        elif task.executor_id == ExecutorType.LOCAL:
            folder = checkout(task)
        else:
            _ensure_worktree(task, folder)
        if task.worktree_path != str(folder):
            store(task, worktree_path=str(folder))
        return folder


def _ensure_worktree(task: Task, folder: Path) -> None:
    if not (folder / ".git").exists():
        branch, start = task.branch or branch_name(task.title, task.pk), task.saved_work and f"{task.saved_work}^1"
        add_worktree(
            checkout(task), folder, branch=branch, base=task.base_branch, start=start, lock=repository_lock(task)
        )
        store(task, worktree_path=str(folder), branch=branch, prepared=False)
    elif not is_worktree(folder):  # its repository has moved, and may have been pointed at since
        git(checkout(task), "worktree", "repair", "--", str(folder))
    if not task.branch:  # the server stopped right after it made the worktree
        store(task, branch=current_branch(folder))
    if task.saved_work:
        conflicts = restore_work(folder, task.saved_work)
        bring_back_ignored(shelf(task), folder)
        store(task, saved_work="")
        shutil.rmtree(shelf(task), ignore_errors=True)
        if conflicts and task.latest_session:
            text = (
                f"The branch moved on while this task was archived, so these hold conflict markers: {named(conflicts)}."
            )
            add_message(task.latest_session, MessageType.WARNING, text, data={"code": "restored_with_conflicts"})


def prepare_folder(task: Task, env: Mapping[str, str]) -> None:
    """Run the executor profile's script, once for each new folder."""
    profile = task.executor_profile
    if task.prepared or profile is None or not profile.prepare_script.strip():
        return
    script = profile.prepare_script.replace("\r\n", "\n")
    env = {**env, **env_vars.reveal(profile.env_vars)}
    done = run_process(
        ["/bin/sh", "-ec", f"exec 2>&1\n{script}"], cwd=task.worktree_path, env=env, time_limit=settings.PREPARE_SECONDS
    )
    if done.code:
        how = "ran out of time" if done.timed_out else f"failed with exit code {done.code}"
        output = masked(done.output, env_vars.secret_values(profile.env_vars))[-SHOWN_OUTPUT:]
        raise Conflict(
            f"The prepare script of “{profile.name}” {how}. Mend it, then retry.\n\n{output}",
            code="prepare_failed",
        )
    store(task, prepared=True)


def checkout(task: Task) -> Path:
    """The user's own checkout of the task's repository."""
    assert task.repository
    try:
        return find_root(task.repository.local_path)
    except Invalid as refusal:
        raise Conflict(f"The task's repository cannot be used. {refusal.message}", code="repository_unusable") from None
