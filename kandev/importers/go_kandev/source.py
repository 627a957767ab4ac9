"""Reads the database into memory, without writing to it."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from kandev.errors import Invalid

Tables = dict[str, list[dict[str, Any]]]

REQUIRED = ("agent_profiles", "workspaces", "tasks")
OPTIONAL = ("agents", "utility_agents", "users", "repositories", "workflows", "workflow_steps", "task_repositories")


def read_database(path: Path) -> Tables:
    try:
        if not path.is_file():
            raise _refusal(path, "it is a folder" if path.is_dir() else "there is no such file")
        with closing(sqlite3.connect(_address(path.resolve()), uri=True, isolation_level=None)) as database:
            database.row_factory = sqlite3.Row
            database.text_factory = lambda data: data.decode(errors="replace")
            database.execute("BEGIN")  # one snapshot, though the Go Kandev may be writing
            return _read(database, path)
    except (sqlite3.Error, OSError) as error:
        raise _refusal(path, f"it cannot be read as an SQLite database ({error})") from error


def _address(path: Path) -> str:
    # SQLite writes helper files beside a WAL database. In a read-only folder with no log, open it as immutable.
    frozen = not os.access(path.parent, os.W_OK) and not Path(f"{path}-wal").exists()
    return f"{path.as_uri()}?mode=ro{'&immutable=1' if frozen else ''}"


def _read(database: sqlite3.Connection, path: Path) -> Tables:
    present = {row["name"] for row in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    if not present:
        raise _refusal(path, "it is empty")
    if "accounts_signinlink" in present:
        raise _refusal(path, "it is a database of this Kandev, not of the Go Kandev")
    for table in REQUIRED:
        if not database.execute("SELECT 1 FROM pragma_table_info(?) WHERE name = 'id'", [table]).fetchone():
            raise _refusal(path, f"it is not a database of the Go Kandev, which has a table {table} with ids")
    return {
        table: [dict(row) for row in database.execute(f"SELECT * FROM {table}")] if table in present else []
        for table in (*REQUIRED, *OPTIONAL)
    }


def _refusal(path: Path, cause: str) -> Invalid:
    return Invalid(
        f"Nothing was imported from {path}: {cause}. The Go Kandev's database is usually ~/.kandev/data/kandev.db."
    )
