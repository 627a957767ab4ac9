"""What the runner does now and then, to catch up on whatever was missed."""

from django.db import transaction

from kandev.accounts.models import User
from kandev.tasks import blockers, git_work, owners, wip


def release_waiting() -> None:
    """Let the tasks go on that wait for something that is already so."""
    git_work.recover_git_work()
    if blockers.unblocked().exists():
        with transaction.atomic():
            blockers.release_unblocked()
    for workspace_id in set(wip.waiting_for_room().values_list("workspace", flat=True)):
        with transaction.atomic():
            wip.fill_workspace(workspace_id, pull=False)


def adopt_orphans() -> None:
    """For owners who lost access in some way that named no admin. The longest-standing admin gets their tasks."""
    if owners.orphans().exists() and (
        admin := User.objects.filter(is_staff=True, is_active=True).order_by("pk").first()
    ):
        with transaction.atomic():
            owners.adopt_orphans(admin)
