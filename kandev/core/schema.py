"""Gives a database the tables of today's models."""

from django.core.management import call_command
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder


def apply_migrations(alias: str = DEFAULT_DB_ALIAS) -> None:
    """Migrate the database. An empty one gets its final tables at once, as replaying each step takes seconds."""
    recorder = MigrationRecorder(connections[alias])
    if not recorder.applied_migrations():
        _create_tables(connections[alias], recorder)
    call_command("migrate", database=alias, verbosity=0, interactive=False)  # its signal adds the built-in records


def known_migrations(loader: MigrationLoader) -> set[tuple[str, str]]:
    """Return the app and name of each migration, and of those that it replaces."""
    return {*loader.disk_migrations, *(key for one in loader.disk_migrations.values() for key in one.replaces)}


def _create_tables(connection: BaseDatabaseWrapper, recorder: MigrationRecorder) -> None:
    loader = MigrationLoader(None)
    recorder.ensure_schema()
    with connection.schema_editor() as editor:  # one transaction, so a crash leaves the database empty
        for model in loader.project_state().apps.get_models():
            if not model._meta.proxy:
                editor.create_model(model)
        for app, name in known_migrations(loader):
            recorder.record_applied(app, name)
