"""`kandev restore`. It is also the way from SQLite to PostgreSQL, and back."""

from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS

from kandev.accounts.users import is_set_up
from kandev.core import backups, copying
from kandev.core.migrating import require_known
from kandev.core.schema import apply_migrations
from kandev.errors import Conflict
from kandev.runner.recovery import recover
from kandev.sessions.models import Session
from kandev.tasks.models import Task, TaskState
from kandev.tasks.stopping import stop_task
from kandev.utilities.models import UtilityCall


def restore(path: Path) -> None:
    if is_set_up():
        where = "database" if settings.DATABASE_URL else f"data folder {settings.DATA_DIR}"
        raise Conflict(f"The {where} is in use, and a restore would replace it. Restore into an empty one.")
    with (
        TemporaryDirectory(prefix="restoring-", dir=settings.DATA_DIR) as scratch,
        copying.opened(backups.unpack(path, Path(scratch))) as alias,
    ):
        require_known(alias)
        apply_migrations()
        apply_migrations(alias)
        _forget_processes(alias)
        backups.put_back_files(Path(scratch))
        copying.copy_rows(alias, DEFAULT_DB_ALIAS)
    recover()
    # Queued tasks may have run since the backup was made, so none starts automatically.
    for task in Task.objects.filter(state=TaskState.QUEUED):
        stop_task(task)


def _forget_processes(alias: str) -> None:
    """Clear the stored process markers: those processes may still run for the installation that was backed up."""
    Session.objects.using(alias).update(process_marker="", process_group=None, token_digest="")
    UtilityCall.objects.using(alias).update(process_marker="")
