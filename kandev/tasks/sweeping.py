"""Periodic work that the runner does to catch up on missed events."""

from django.db import transaction

from kandev.accounts.models import User
from kandev.tasks import blockers, git_work, owners, wip


def release_waiting() -> None:
    """Release tasks that wait for a git operation, a blocker or room in a step, if the wait is over."""
    git_work.recover_git_work()
    if blockers.unblocked().exists():
        with transaction.atomic():
            blockers.release_unblocked()
    for workspace_id in set(wip.waiting_for_room().values_list("workspace", flat=True)):
        with transaction.atomic():
            wip.fill_workspace(workspace_id, pull=False)


def adopt_orphans() -> None:
    """Give tasks whose owner lost access, and that no admin took over, to the oldest admin account."""
    if owners.orphans().exists() and (
        admin := User.objects.filter(is_staff=True, is_active=True).order_by("pk").first()
    ):
        with transaction.atomic():
            owners.adopt_orphans(admin)
