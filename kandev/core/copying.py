"""Copies everything between Kandev's database and a SQLite file, whichever kind that database is."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from django.apps import apps
from django.core.management.color import no_style
from django.db import connections, transaction

from kandev.core import database

FILE = "file"
BATCH = 2000


@contextmanager
def opened(path: Path) -> Iterator[str]:
    """Open a SQLite file as Django's second database, and yield its alias."""
    connections.settings[FILE] = connections.configure_settings({"default": database.sqlite(path)})["default"]
    try:
        yield FILE
    finally:
        connections[FILE].close()
        del connections[FILE], connections.settings[FILE]


def copy_rows(source: str, target: str) -> None:
    """Replace all that `target` holds, in one transaction. Both must have every migration."""
    models = [model for model in apps.get_models(include_auto_created=True) if not model._meta.proxy]
    to = connections[target]
    with transaction.atomic(target), to.cursor() as cursor:
        for model in models:
            cursor.execute(f"DELETE FROM {to.ops.quote_name(model._meta.db_table)}")
        for model in models:
            _copy_table(model, source, to, cursor)
        for statement in to.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)


def _copy_table(model: Any, source: str, to: Any, cursor: Any) -> None:
    # Plain SQL, since saving a model would stamp it with the present time and set off its signals.
    fields, quote = model._meta.local_concrete_fields, to.ops.quote_name
    columns = ", ".join(quote(field.column) for field in fields)
    insert = f"INSERT INTO {quote(model._meta.db_table)} ({columns}) VALUES ({', '.join(['%s'] * len(fields))})"
    rows = (
        model._base_manager.using(source).order_by().values_list(*(field.attname for field in fields)).iterator(BATCH)
    )
    while batch := list(islice(rows, BATCH)):
        cursor.executemany(
            insert,
            [[field.get_db_prep_save(value, to) for field, value in zip(fields, row, strict=True)] for row in batch],
        )
