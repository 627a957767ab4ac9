"""The record of a merge. Git and the database cannot change together, so the intent is stored first."""

import logging
from contextlib import suppress

from django.db import transaction
from filelock import Timeout

from kandev.checkouts import folders
from kandev.checkouts.models import Checkout
from kandev.core.records import store
from kandev.errors import NotFound, Refusal
from kandev.git.merging import contains
from kandev.git.updating import finish_update
from kandev.tasks import flow
from kandev.tasks.models import TaskState
from kandev.tasks.scheduling import locked

logger = logging.getLogger(__name__)


class MergeNotRecorded(Refusal):
    """The merge succeeded in git, but the database then refused to record it."""

    status = 503
    code = "merge_not_recorded"

    def __init__(self, branch: str, commit: str, cause: Exception) -> None:
        reason = str(cause).strip().partition("\n")[0]
        super().__init__(
            f"Merged into {branch} as {commit[:7]}, but Kandev's database could not record it ({reason}). "
            "The card moves on by itself once it can. Check the disk and the database with “kandev doctor”.",
            commit=commit,
        )


def record_intent(checkout: Checkout, *, target: str, commit: str, head: str) -> None:
    """Store the intended merge before the target branch moves. If this fails, do not merge."""
    store(checkout, base_branch=target, merging_commit=commit, merging_head=head)


def is_on_base_branch(checkout: Checkout) -> bool:
    """Whether the base branch has the commit of the stored intent."""
    return contains(folders.repository_root(checkout), f"refs/heads/{checkout.base_branch}", checkout.merging_commit)


@transaction.atomic
def record_merge(checkout: Checkout) -> None:
    """Turn the intent into the record, and move the card to the last step."""
    merged = {"merged_commit": checkout.merging_commit, "merged_head": checkout.merging_head}
    store(checkout, **merged, merging_commit="", merging_head="")
    task = locked(checkout.task)
    if not (task.archived or task.busy):  # by the time of a late record, it may have been given more to do
        flow.finish_task(task)


def forget_intent(checkout: Checkout) -> None:
    store(checkout, merging_commit="", merging_head="")


def recover_merges() -> None:
    """Resolve merges that a crash or a failed write left unrecorded, and finish interrupted updates.

    This runs git, so call it outside a transaction.
    """
    for checkout in Checkout.objects.exclude(merging_commit=""):
        try:
            recover_merge(checkout)
        except Refusal as refusal:
            logger.warning("Could not settle the merge of task %s: %s", checkout.task_id, refusal.message)
    for checkout in Checkout.objects.filter(task__state=TaskState.COMMITTING).exclude(branch=""):
        try:
            _recover_update(checkout)
        except (Refusal, OSError) as error:
            logger.warning("Could not finish the update of task %s: %s", checkout.task_id, error)


def _recover_update(checkout: Checkout) -> None:
    """Finish an update from the base that a crash cut short, before the task's agent can start."""
    with suppress(Timeout), folders.lock(checkout.task).acquire(blocking=False):
        if folder := folders.working_folder(checkout):
            finish_update(folder, checkout.branch)


def recover_merge(checkout: Checkout) -> None:
    """Record an intended merge if it happened, or else forget it. A running merge holds the lock, and is skipped."""
    with suppress(Timeout, NotFound), folders.lock(checkout.task).acquire(blocking=False):
        checkout.refresh_from_db()
        if checkout.merging_commit:
            (record_merge if is_on_base_branch(checkout) else forget_intent)(checkout)
