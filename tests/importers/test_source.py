import sqlite3
from contextlib import closing

import pytest

from kandev.errors import Invalid
from kandev.importers.go_kandev import read_database
from tests.importers import sample


def with_table(path, name):
    with closing(sqlite3.connect(path)) as database:
        database.execute(f"CREATE TABLE {name} (id)")


def cut_short(path):
    sample.write(path, old=False)
    path.write_bytes(path.read_bytes()[:9000])


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "there is no such file"),
        (lambda path: path.mkdir(), "it is a folder"),
        (lambda path: path.touch(), "it is empty"),
        (lambda path: path.write_text("version: 1\n" * 50), "file is not a database"),
        (lambda path: with_table(path, "tasks"), "not a database of the Go Kandev"),
        (lambda path: with_table(path, "accounts_signinlink"), "a database of this Kandev"),
        (cut_short, "malformed"),
    ],
)
def test_another_file_is_refused(tmp_path, make, cause):
    make(tmp_path / "kandev.db")
    before = list(tmp_path.iterdir())
    with pytest.raises(Invalid, match=cause):
        read_database(tmp_path / "kandev.db")
    assert list(tmp_path.iterdir()) == before


def test_a_database_in_use_gives_what_is_committed_and_is_not_written(tmp_path):
    path = tmp_path / "é ?mode=rw#100%41.db"
    sample.write(path, old=False)
    with closing(sqlite3.connect(path, isolation_level=None)) as running:
        running.execute("PRAGMA journal_mode=WAL")
        running.execute("UPDATE workspaces SET name = 'In the log'")
        running.execute("BEGIN IMMEDIATE")
        running.execute("UPDATE workspaces SET name = 'Not committed'")
        before = path.read_bytes()
        assert read_database(path)["workspaces"][0]["name"] == "In the log"
        assert path.read_bytes() == before
