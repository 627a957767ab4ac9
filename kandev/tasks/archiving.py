"""Archiving and deleting. A worktree goes only once its work is safe. These run git: call them outside a write."""

import logging
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from django.db import transaction
from django.utils import timezone

from kandev.checkouts import folders
from kandev.errors import Conflict, Refusal
from kandev.git import changes, ignored, saving
from kandev.git.command import try_git
from kandev.git.worktrees import remove_worktree
from kandev.projects.models import WorkflowStep
from kandev.sessions.states import store
from kandev.tasks import flow, running
from kandev.tasks.models import Task, TaskState
from kandev.tasks.steps import require_room

logger = logging.getLogger(__name__)

AGENT_EXIT_SECONDS = 10


def archive_task(task: Task) -> Task:
    """Stop the agent, take the card off the board and free its worktree. Safe to repeat."""
    with transaction.atomic():
        task = running.stop_task(task, keep_idle=True)
        store(task, archived_at=task.archived_at or timezone.now(), next_step=None)
        running.release_blocked(task)
        flow.fill_steps(task)
    if _agent_has_left(task):  # else the sweep frees it later
        _free_folder(task)
    return task


def unarchive_task(task: Task) -> Task:
    with transaction.atomic():
        task = running.locked(task)
        if task.archived:
            require_room(task.workflow_step)
            store(task, archived_at=None, active_at=timezone.now(), kept_reason="")
    if task.saved_work:
        # If the repository is away, the card still comes back, and its next start says what is wrong.
        with suppress(Refusal):
            folders.ensure_folder(task)
    return task


def sweep() -> None:
    """Archive what has rested long enough in a step that asks for it, and free what a stop left in place."""
    for step in WorkflowStep.objects.exclude(auto_archive_after_hours=0):
        rested = timezone.now() - timedelta(hours=step.auto_archive_after_hours)
        due = step.tasks.filter(archived_at=None, state=TaskState.IDLE, active_at__lt=rested)
        for task in due[:100]:
            if due.filter(pk=task.pk).exists():
                archive_task(task)
    left = Task.objects.filter(archived_at__isnull=False, kept_reason="").exclude(worktree_path="").exclude(branch="")
    for task in left.exclude(sessions__process_marker__gt="")[:100]:
        _free_folder(task)


@dataclass(frozen=True)
class Losses:
    """What deleting a task would destroy, apart from its conversation."""

    files: list[str]
    commits: list[str]

    def __bool__(self) -> bool:
        return bool(self.files or self.commits)


def losses(task: Task) -> Losses:
    folder = folders.own_folder(task)
    if task.repository is None or (folder.is_dir() and not folders.is_worktree(folder)):
        files = (path for path in folder.rglob("*") if not path.is_dir() and path != folder / ".git")
        return Losses(sorted(str(path.relative_to(folder)) for path in files), [])
    root = Path(task.repository.local_path)
    aside = ignored.not_in(root, folders.archived_files(task), folders.archive_folder(task))
    if not task.branch or try_git(root, "rev-parse", "--git-dir").code:
        return Losses(aside, [])
    if folder.is_dir():
        paths, tips = changes.uncommitted(folder), [try_git(folder, "rev-parse", "HEAD").output.strip()]
        aside += saving.inner_work(folder) + ignored.not_in(root, ignored.worth_keeping(folder), folder)
    else:
        saved = task.saved_work
        paths, tips = [one.path for one in changes.between(root, f"{saved}^1", saved).files] if saved else [], []
    # A squashed commit counts as merged, though no other branch has it.
    elsewhere = ["--not", f"--exclude={task.branch}", "--branches", "--remotes", *filter(None, [task.merged_head])]
    log = try_git(
        root,
        "log",
        "--ignore-missing",
        "--no-merges",
        "--format=%h %s",
        f"refs/heads/{task.branch}",
        *tips,
        *elsewhere,
        "--",
    )
    return Losses(list(dict.fromkeys(paths + aside)), log.output.splitlines())


def delete_task(task: Task, *, force: bool = False) -> None:
    """Delete the card, its conversation, its worktree and its branch. Its subtasks stay, as tasks of their own."""
    if not force and (lost := losses(task)):
        raise Conflict(
            f"“{task}” has work that is nowhere else: {len(lost.files)} uncommitted files and {len(lost.commits)} "
            "commits. Merge or archive it instead, or delete it anyway (force=true).",
            code="unsaved_work",
            files=lost.files[:200],
            commits=lost.commits[:200],
        )
    if not force and task.busy:
        raise Conflict(
            f"The agent of “{task}” is working. Stop it first, or delete it anyway (force=true).",
            code="already_running",
        )
    with transaction.atomic():
        task = running.stop_task(task)
        store(task, archived_at=timezone.now(), kept_reason="It is being deleted.")
        running.release_blocked(task)
        flow.fill_steps(task)
    _agent_has_left(task)
    with folders.lock(task):
        root = Path(task.repository.local_path) if task.repository and task.branch else None
        remove_worktree(root, folders.own_folder(task), lock=folders.repository_lock(task))
        shutil.rmtree(folders.archive_folder(task), ignore_errors=True)
        ignored.copied_list(folders.own_folder(task)).unlink(missing_ok=True)
        if root:
            try_git(root, "update-ref", "-d", folders.saved_ref(task))
            # Or their work would be merged into a branch that nobody merges.
            task.subtasks.filter(base_branch=task.branch).update(base_branch=task.base_branch)
            if not Task.objects.filter(repository=task.repository, base_branch=task.branch).exists():
                try_git(root, "branch", "-D", "--", task.branch)
        task.delete()


def _agent_has_left(task: Task) -> bool:
    deadline = time.monotonic() + AGENT_EXIT_SECONDS
    while task.sessions.exclude(process_marker="").exists():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True


def _free_folder(task: Task) -> None:
    with folders.lock(task):
        task.refresh_from_db()
        folder = folders.own_folder(task)
        if not (task.archived and task.repository and task.branch and task.worktree_path):
            return
        try:
            if folder.exists():
                if reason := saving.why_not_savable(folder, task.branch):
                    raise Conflict(reason)
                # A restore that was cut short leaves less here than what was saved before.
                saved = task.saved_work or saving.save_work(folder, folders.saved_ref(task))
                ignored.copy_files(ignored.worth_keeping(folder), folder, folders.archive_folder(task))
                store(task, saved_work=saved)
            remove_worktree(Path(task.repository.local_path), folder, lock=folders.repository_lock(task))
            store(task, worktree_path="", kept_reason="")
        except (Refusal, OSError) as error:
            logger.info("Kept the folder of task %s: %s", task.pk, error)
            store(task, kept_reason=f"Its folder is kept, as its work could not be saved: {error}")
