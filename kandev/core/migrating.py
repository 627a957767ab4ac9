"""Brings the database up to date."""

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock


def pending_migrations() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def migrate() -> None:
    """Commands that start together take turns."""
    with FileLock(settings.DATA_DIR / "migrate.lock"):
        if pending_migrations():
            call_command("migrate", verbosity=0, interactive=False)
