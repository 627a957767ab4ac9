"""Brings the database up to date, after a backup."""

import os
import shutil
import sys
from pathlib import Path

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone
from filelock import FileLock

from kandev.core.backups import back_up
from kandev.core.schema import apply_migrations, known_migrations
from kandev.errors import Conflict
from kandev.executors.process import run_process

KEPT_BACKUPS = 5
DUMP_SECONDS = 3600


def pending_migrations() -> bool:
    return _has_pending(MigrationExecutor(connection))


def require_known(alias: str = DEFAULT_DB_ALIAS) -> MigrationExecutor:
    executor = MigrationExecutor(connections[alias])
    if unknown := executor.loader.applied_migrations.keys() - known_migrations(executor.loader):
        raise Conflict(
            f"This data was written by a newer version of Kandev (it has the migration {'.'.join(max(unknown))}). "
            "Nothing was changed. Update Kandev, or restore an older backup into an empty data folder."
        )
    return executor


def migrate() -> None:
    """Back up and migrate the database if needed. A file lock serialises commands that start together."""
    with FileLock(settings.DATA_DIR / "migrate.lock"):
        executor = require_known()
        if not _has_pending(executor):
            return
        if executor.loader.applied_migrations:
            print(f"Updating the database. It is saved as it was in {_back_up_first()}.", file=sys.stderr)
        apply_migrations()


def _has_pending(executor: MigrationExecutor) -> bool:
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def _back_up_first() -> Path:
    folder: Path = settings.DATA_DIR / "backups"
    folder.mkdir(exist_ok=True)
    path = (
        folder
        / f"before-update-{timezone.now():%Y%m%d-%H%M%S-%f}.{'tar' if connection.vendor == 'sqlite' else 'pgdump'}"
    )
    if connection.vendor == "sqlite":
        back_up(path, parts=("secrets.key", "session.key"))
    else:
        _dump(path)
    for old in sorted(folder.glob("before-update-*"))[:-KEPT_BACKUPS]:
        old.unlink()
    return path


def _dump(path: Path) -> None:
    """Back up with `pg_dump`. Kandev's own backup uses the current models, which do not fit an unmigrated database."""
    given = connection.settings_dict
    env = {
        "PGDATABASE": given["NAME"],
        **{f"PG{name}": str(given[name]) for name in ("HOST", "PORT", "USER", "PASSWORD") if given[name]},
    }
    argv = ["pg_dump", "--no-password", "--format=custom", f"--file={path}"]
    done = run_process(argv, env=os.environ | env, time_limit=DUMP_SECONDS) if shutil.which("pg_dump") else None
    if done is None or done.code:
        path.unlink(missing_ok=True)
        cause = done.errors.strip() if done else "pg_dump is not installed"
        raise Conflict(
            f"The database needs an update, but no backup could be made first: {cause}. "
            "Fix that, or back it up yourself and run “django-admin migrate --settings kandev.settings”."
        )
