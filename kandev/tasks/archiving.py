"""Archiving and deleting tasks.

A worktree is removed only once its work is saved. These functions run git, so call them outside a transaction.
"""

from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.template.defaultfilters import pluralize
from django.utils import timezone

from kandev.checkouts import folders, removal
from kandev.checkouts.losses import Losses, losses
from kandev.core.records import store
from kandev.core.versions import require_seen, version_of
from kandev.errors import Conflict, NotFound, Refusal
from kandev.projects.models import WorkflowStep
from kandev.tasks import activity, blockers, freeing, reports, stopping, wip
from kandev.tasks.freeing import agent_has_left, has_agent
from kandev.tasks.models import ActivityKind, Task, TaskState
from kandev.tasks.scheduling import locked, settle
from kandev.tasks.steps import require_room


def archive_version(task: Task) -> str:
    """Return a version of archiving's side effects: the tasks whose agents would start."""
    return version_of(sorted(blockers.waiting_only_for(task).values_list("pk", flat=True)))


def archive_task(task: Task, *, seen: str | None = None) -> Task:
    """Stop the agent, take the card off the board and free its worktree. Safe to repeat."""
    with transaction.atomic():
        task = locked(task)
        if not task.archived:
            message = "What waits for this task has changed since you looked. Nothing was archived. Try again."
            require_seen(seen, archive_version(task), message)
            task = _take_off_board(task)
            task.checkouts.update(kept_reason="")
    if agent_has_left(task):  # else the sweep frees it later
        for checkout in task.all_checkouts:
            removal.free_archived(checkout)
    return task


def unarchive_task(task: Task) -> Task:
    """Put the task back on the board. A blocked task waits again, or starts if its blockers are now done."""
    with transaction.atomic():
        task = locked(task)
        if task.archived:
            require_room(task.workflow_step)
            store(task, archived_at=None)
            task.checkouts.update(kept_reason="")
            activity.record(task, ActivityKind.UNARCHIVED)
            settle(task)
    for checkout in task.checkouts.exclude(saved_work=""):
        # If the repository is missing, the card still comes back, and its next start says what is wrong.
        with suppress(Refusal):
            folders.ensure_folder(checkout)
    return task


def sweep() -> None:
    """Archive tasks that have been idle for their step's time limit, and free the folders that are due."""
    for step in WorkflowStep.objects.exclude(auto_archive_after_hours=0):
        rested = timezone.now() - timedelta(hours=step.auto_archive_after_hours)
        due = activity.untouched_since(step.tasks.filter(archived_at=None, state=TaskState.IDLE), rested)
        for task in due[:100]:
            if due.filter(pk=task.pk).exists():
                with suppress(NotFound):
                    archive_task(task)
    for checkout in removal.left_in_place().exclude(task__sessions__process_marker__gt="")[:100]:
        with suppress(NotFound):
            removal.free_archived(checkout)
    freeing.sweep()


@dataclass(frozen=True)
class Deletion:
    """What deleting a task would destroy, and which tasks it would start."""

    losses: Losses
    starts: list[Task]

    @property
    def version(self) -> str:
        return version_of(self.losses.version, [task.pk for task in self.starts])


def deletion_of(task: Task) -> Deletion:
    return Deletion(losses(task), list(blockers.waiting_only_for(task)))


def delete_task(task: Task, *, force: bool = False, seen: str | None = None) -> None:
    """Delete the card, its conversation, its worktree and its branch. Its subtasks stay, as tasks of their own.

    `force` agrees to lose work that is nowhere else. `seen` is the version of the `Deletion` that was shown.
    """
    _require_agreed(task, force, seen)
    if not force and task.busy:
        raise Conflict(
            f"The agent of “{task}” is working. Stop it first, or delete it anyway.",
            api_message=f"The agent of “{task}” is working. Stop it first, or delete it anyway (force=true).",
            code="already_running",
        )
    if (task.busy or has_agent(task)) and not agent_has_left(stopping.stop_task(task, keep_idle=True)):
        raise Conflict(
            f"The agent of “{task}” has been stopped but has not exited yet, so nothing was deleted. Try again.",
            code="already_running",
        )
    with folders.lock(task):  # no agent can start in the folder while this is held
        task.refresh_from_db()
        _require_agreed(task, force, seen)  # again, since the agent may have written until it exited
        with transaction.atomic():
            task = _take_off_board(locked(task))
            task.checkouts.update(kept_reason="It is being deleted.")
            reports.report_subtasks()  # or its parent would wait for ever to hear of it
        for checkout in task.checkouts.all():
            removal.delete_folder(checkout)
        task.delete()


def _require_agreed(task: Task, force: bool, seen: str | None) -> None:
    if force and seen is None:
        return
    deletion = deletion_of(task)
    lost = deletion.losses
    listed = {"files": lost.files, "commits": lost.commits, "unchecked": lost.unchecked, "left_out": lost.left_out}
    details: dict[str, Any] = {name: found[:200] for name, found in listed.items()} | {"fingerprint": deletion.version}
    message = f"“{task}” has changed since you looked, so it was not deleted. Check what would be lost, then try again."
    require_seen(seen, deletion.version, message, **details)
    if lost and not force:
        files, commits = len(lost.files), len(lost.commits)
        counts = f"{files} uncommitted file{pluralize(files)} and {commits} commit{pluralize(commits)}"
        found = f"has work that is nowhere else: {counts}" if lost.files or lost.commits else "may have work to lose"
        message = " ".join([f"“{task}” {found}.", *lost.unchecked, "Merge or archive it instead, or delete it anyway"])
        raise Conflict(f"{message}.", api_message=f"{message} (force=true).", code="unsaved_work", **details)


def _take_off_board(task: Task) -> Task:
    if task.state == TaskState.BLOCKED:  # it keeps its start, for when it comes back
        stopping.end_session(task, "")
    else:
        task = stopping.stop_task(task, keep_idle=True)
    store(task, archived_at=task.archived_at or timezone.now(), next_step=None)
    blockers.release_unblocked()
    wip.fill_steps(task)
    return task
