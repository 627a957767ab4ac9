"""Frees the folders of tasks that stay on the board: by itself once a task is merged, or when a person asks.

The work is saved as for archiving, and comes back when the task goes on. These functions run git, so call them outside
a transaction.
"""

import logging
import time
from contextlib import suppress
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone
from filelock import Timeout

from kandev.checkouts import folders, removal
from kandev.checkouts.models import Checkout
from kandev.checkouts.unmerged import unmerged_commits
from kandev.core.records import store
from kandev.core.versions import require_seen, version_of
from kandev.errors import Conflict, NotFound, Refusal
from kandev.executors.using import programs_in
from kandev.git.inventory import status_names
from kandev.preferences.models import UserSettings
from kandev.sessions.ending import end_agent
from kandev.sessions.messages import running_calls
from kandev.tasks.models import Activity, ActivityKind, Task, TaskState
from kandev.tasks.scheduling import locked

logger = logging.getLogger(__name__)

AGENT_EXIT_SECONDS = 20
# So that one more message right after a merge does not wait for the set-up script.
REST = timedelta(seconds=20)
RETRY = timedelta(minutes=10)
PER_SWEEP = 20


def sweep() -> None:
    """Free the folders and branches of merged tasks, and bring back those of tasks that were moved back into work."""
    for checkout in _due()[:PER_SWEEP]:
        with suppress(NotFound, Timeout):
            _free_merged(checkout)
    for checkout in _unneeded_branches()[:PER_SWEEP]:
        with suppress(NotFound, Timeout), folders.lock(checkout.task).acquire(blocking=False):
            if current := _unneeded_branches().filter(pk=checkout.pk).first():
                removal.free_branch(current)
    for checkout in _moved_back()[:PER_SWEEP]:
        with suppress(NotFound):
            _bring_back(checkout)


def left_out_of(task: Task) -> list[str]:
    """Return the rebuildable folders that archiving the task or freeing its folder would not save."""
    return [name for checkout in task.all_checkouts for name in removal.would_leave_out(checkout)]


def free_version(left_out: list[str]) -> str:
    return version_of(left_out)


def free_task(task: Task, *, seen: str | None = None) -> Task:
    """Save the task's work and remove its worktree. `seen` is the `free_version` of what was shown as left out."""
    if not any(checkout.branch for checkout in task.all_checkouts):
        raise Conflict("This task has no worktree to free. Deleting it removes what it holds.", code="no_worktree")
    _require_seen(task, seen)
    if not _end_idle_agent(task):
        raise _still_working(task)
    with folders.lock(task):
        task.refresh_from_db()
        if task.busy or has_agent(task):
            raise _still_working(task)
        _require_seen(task, seen)  # again, since the agent may have written until it exited
        for checkout in task.all_checkouts:
            if checkout.path and checkout.branch and not _kept_for_programs(checkout):
                removal.free_folder(checkout)
    if kept := next((checkout for checkout in task.all_checkouts if checkout.path and checkout.branch), None):
        raise Conflict(kept.kept_reason, code="folder_kept")
    return task


def _require_seen(task: Task, seen: str | None) -> None:
    if seen is not None:
        left_out = left_out_of(task)
        message = "The folder has changed since you looked, so it was not freed. Check it, then try again."
        require_seen(seen, free_version(left_out), message, left_out=left_out[:200], fingerprint=free_version(left_out))


def has_agent(task: Task) -> bool:
    return task.sessions.exclude(process_marker="").exists()


def agent_has_left(task: Task) -> bool:
    """Wait for the task's agent to exit, and return whether it has."""
    deadline = time.monotonic() + AGENT_EXIT_SECONDS
    while has_agent(task):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True


def _merged_and_done() -> QuerySet[Checkout]:
    """Return the checkouts of merged tasks that are in the last step or archived, and whose owner wants them freed."""
    keeping = UserSettings.objects.filter(free_merged_folders=False).values("user")
    merged = Checkout.objects.exclude(merged_commit="").exclude(task__owner__in=keeping)
    return merged.filter(~_is_in_work(), merging_commit="", task__state=TaskState.IDLE)


def _is_in_work() -> Exists:
    return Exists(Task.objects.on_board().unfinished().filter(pk=OuterRef("task")))


def _due() -> QuerySet[Checkout]:
    now = timezone.now()
    may_have_passed = Q(kept_at__lt=now - RETRY) & ~Q(kept_reason="")
    worth_a_try = Q(kept_at=None) | Q(kept_at__lt=F("task__state_since")) | may_have_passed
    rested = _merged_and_done().filter(worth_a_try, task__archived_at=None, task__state_since__lt=now - REST)
    return rested & removal.with_worktree()


def _unneeded_branches() -> QuerySet[Checkout]:
    based_on = Checkout.objects.filter(branch_freed=False).values("base_branch")
    freed = _merged_and_done().filter(path="", branch_freed=False, kept_at=None).exclude(saved_work="")
    return freed.exclude(branch__in=based_on)


def _free_merged(checkout: Checkout) -> None:
    task = checkout.task
    with folders.lock(task).acquire(blocking=False):
        if not _is_still_due(checkout) or _kept_for_new_work(checkout):
            return
    if task.latest_session and has_agent(task) and running_calls(task.latest_session).exists():
        removal.keep_folder(checkout, "its agent still runs something there")
    elif _end_idle_agent(task):
        with folders.lock(task).acquire(blocking=False):
            if _is_still_due(checkout) and not has_agent(task) and not _kept_for_programs(checkout):
                removal.free_folder(checkout)


def _is_still_due(checkout: Checkout) -> bool:
    checkout.refresh_from_db()
    return _due().filter(pk=checkout.pk).exists()


def _kept_for_new_work(checkout: Checkout) -> bool:
    try:
        worktree = folders.linked_worktree(checkout)
        if not (worktree and (status_names(worktree) or unmerged_commits(checkout, worktree))):
            return False
        removal.keep_folder(checkout, "it has work that is not merged")
    except (Refusal, OSError) as error:
        removal.keep_folder(checkout, f"git cannot read it: {error}")
    return True


def _kept_for_programs(checkout: Checkout) -> bool:
    if programs := programs_in(folders.own_folder(checkout)):
        removal.keep_folder(checkout, f"it is in use by {', '.join(programs[:5])}")
    return bool(programs)


def _end_idle_agent(task: Task) -> bool:
    """End an agent that only waits for its next turn, which resumes the conversation. Return whether it has left."""
    with transaction.atomic():
        task = locked(task)
        if task.busy:
            return False
        if (session := task.latest_session) and session.process_marker and not session.ending:
            session.task = task
            end_agent(session, "")
    return agent_has_left(task)


def _still_working(task: Task) -> Conflict:
    return Conflict(f"The agent of “{task}” is working. Wait for it or stop it first.", code="already_running")


def _moved_back() -> QuerySet[Checkout]:
    moves = Activity.objects.filter(task=OuterRef("task"), kind=ActivityKind.MOVED, created_at__gt=OuterRef("freed_at"))
    return Checkout.objects.filter(_is_in_work(), Exists(moves), freed_at__isnull=False)


def _bring_back(checkout: Checkout) -> None:
    try:
        folders.ensure_folder(checkout)
    except (Refusal, OSError) as error:  # its next start tries again, and says what is wrong
        logger.info("Could not bring back the folder of task %s: %s", checkout.task_id, error)
        checkout.refresh_from_db()
        store(checkout, freed_at=timezone.now())
