"""Keeps a task's agent out of its folder while git commits, updates, merges or pushes there."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db import transaction
from filelock import Timeout

from kandev.checkouts import folders
from kandev.errors import Conflict
from kandev.tasks import lifecycle, wip
from kandev.tasks.lifecycle import GIT_WORK, Event
from kandev.tasks.models import Task, TaskState
from kandev.tasks.scheduling import locked, require_on_board, settle


@contextmanager
def reserved(task: Task, *, merging: bool = False) -> Iterator[None]:
    """Hold the folder's lock, with the task `merging` or `committing`. Prompts that arrive meanwhile wait."""
    with folders.lock(task):
        with transaction.atomic():
            current = locked(task)
            _end(current)  # with the lock free, that state is left over from a crash
            require_no_agent(current)
            before = current.state
            lifecycle.apply(current, Event.BEGIN_MERGE if merging else Event.BEGIN_COMMIT)
        step_id = current.workflow_step_id
        try:
            yield
        finally:
            with transaction.atomic():
                current = locked(task)
                _end(current, notify=before != TaskState.AWAITING_APPROVAL)
                # Committing its work does not make a failure go away. Merging it does.
                stayed = current.state == TaskState.IDLE and current.workflow_step_id == step_id
                if before == TaskState.FAILED and stayed:
                    lifecycle.apply(current, Event.FAIL)
            task.refresh_from_db()


def require_no_agent(task: Task) -> None:
    require_on_board(task)
    if task.busy:
        raise Conflict("The agent is still working. Wait for it or stop it, then try again.", code="already_running")


def recover_git_work() -> None:
    """Release tasks whose git operation crashed. An operation that still runs holds the folder's lock."""
    for task in Task.objects.filter(state__in=GIT_WORK):
        with suppress(Timeout), folders.lock(task).acquire(blocking=False), transaction.atomic():
            if current := Task.objects.filter(pk=task.pk).first():
                _end(current)


def _end(task: Task, *, notify: bool = True) -> None:
    if task.state in GIT_WORK:
        lifecycle.apply(task, Event.END_GIT_WORK)
        settle(task, notify=notify)
        if task.next_step_id and wip.fill_workspace(task.workspace_id, pull=False):
            task.refresh_from_db()
