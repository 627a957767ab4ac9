"""The folder in which a task's agent works. These run git and scripts: call them outside a write."""

from collections.abc import Mapping
from pathlib import Path

from django.conf import settings

from kandev.board.models import Task
from kandev.conversations.states import store
from kandev.errors import Conflict, Invalid
from kandev.executors.process import masked, run_process
from kandev.git.repository import find_root
from kandev.git.worktrees import add_worktree, branch_name
from kandev.profiles import env_vars
from kandev.profiles.models import ExecutorType

SHOWN_OUTPUT = 4000


def ensure_folder(task: Task) -> Path:
    """The task's worktree, made if it is missing; the user's checkout; or, with no repository, an empty folder."""
    folder: Path = settings.DATA_DIR / "worktrees" / task.pk
    branch, fresh = task.branch, False
    if task.repository is None:
        folder.mkdir(parents=True, exist_ok=True)
    elif task.executor_id == ExecutorType.LOCAL:
        folder = _checkout(task.repository.local_path)
    elif fresh := not (folder / ".git").exists():
        branch = branch or branch_name(task.title, task.pk)
        root, lock = _checkout(task.repository.local_path), folder.with_name(f"{task.repository_id}.lock")
        add_worktree(root, folder, branch=branch, base=task.base_branch, lock=lock)
    if fresh or task.worktree_path != str(folder):
        store(task, worktree_path=str(folder), branch=branch, prepared=False)
    return folder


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


def _checkout(path: str) -> Path:
    try:
        return find_root(path)
    except Invalid as refusal:
        raise Conflict(f"The task's repository cannot be used. {refusal.message}", code="repository_unusable") from None
