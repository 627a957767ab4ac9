"""Archiving and deleting. A worktree goes only once its work is safe. These run git: call them outside a write."""

import time
from contextlib import suppress
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from kandev.checkouts import folders, removal
from kandev.checkouts.losses import losses
from kandev.errors import Conflict, Refusal
from kandev.projects.models import WorkflowStep
from kandev.sessions.states import store
from kandev.tasks import flow, running
from kandev.tasks.models import Task, TaskState
from kandev.tasks.steps import require_room

AGENT_EXIT_SECONDS = 10


def archive_task(task: Task) -> Task:
    """Stop the agent, take the card off the board and free its worktree. Safe to repeat."""
    with transaction.atomic():
        task = running.stop_task(task, keep_idle=True)
        store(task, archived_at=task.archived_at or timezone.now(), next_step=None)
        running.release_blocked(task)
        flow.fill_steps(task)
    if _agent_has_left(task):  # else the sweep frees it later
        for checkout in task.all_checkouts:
            removal.free_folder(checkout)
    return task


def unarchive_task(task: Task) -> Task:
    with transaction.atomic():
        task = running.locked(task)
        if task.archived:
            require_room(task.workflow_step)
            store(task, archived_at=None, active_at=timezone.now())
            task.checkouts.update(kept_reason="")
    for checkout in task.checkouts.exclude(saved_work=""):
        # If the repository is away, the card still comes back, and its next start says what is wrong.
        with suppress(Refusal):
            folders.ensure_folder(checkout)
    return task


def sweep() -> None:
    """Archive what has rested long enough in a step that asks for it, and free what a stop left in place."""
    for step in WorkflowStep.objects.exclude(auto_archive_after_hours=0):
        rested = timezone.now() - timedelta(hours=step.auto_archive_after_hours)
        due = step.tasks.filter(archived_at=None, state=TaskState.IDLE, active_at__lt=rested)
        for task in due[:100]:
            if due.filter(pk=task.pk).exists():
                archive_task(task)
    for checkout in removal.left_in_place().exclude(task__sessions__process_marker__gt="")[:100]:
        removal.free_folder(checkout)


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
        store(task, archived_at=timezone.now())
        task.checkouts.update(kept_reason="It is being deleted.")
        running.release_blocked(task)
        flow.fill_steps(task)
    _agent_has_left(task)
    with folders.lock(task):
        for checkout in task.checkouts.all():
            removal.delete_folder(checkout)
        task.delete()


def _agent_has_left(task: Task) -> bool:
    deadline = time.monotonic() + AGENT_EXIT_SECONDS
    while task.sessions.exclude(process_marker="").exists():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True
