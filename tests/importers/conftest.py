import copy
import sqlite3
from contextlib import closing

import pytest

from kandev.importers.go_kandev import import_tables, read_database
from tests.importers.sample import TABLES


class GoDatabase:
    """The new sample, to be changed by a test before it is written and imported."""

    def __init__(self, path, owner):
        self.path, self.owner, self.tables = path, owner, copy.deepcopy(TABLES)

    def add(self, table, id, **values):
        """A row like the table's first."""
        self.tables[table].append(self.tables[table][0] | {"id": id} | values)

    def change(self, table, id, **values):
        next(row for row in self.tables[table] if row["id"] == id).update(values)

    def write(self):
        self.path.unlink(missing_ok=True)
        with closing(sqlite3.connect(self.path)) as database, database:
            for table, rows in self.tables.items():
                columns = list(dict.fromkeys(column for row in rows for column in row))
                database.execute(f"CREATE TABLE {table} ({', '.join(columns)})")
                insert = f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})"
                database.executemany(insert, [[row.get(column) for column in columns] for row in rows])
        return self.path

    def load(self, **options):
        return str(import_tables(self.owner, read_database(self.write()), **options))


@pytest.fixture
def go(tmp_path, owner):
    return GoDatabase(tmp_path / "kandev.db", owner)
