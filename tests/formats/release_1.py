"""Unpacks what release 8f2cf5d wrote (see `capture_1.py`), moved to another folder and otherwise as it was."""

import base64
import hashlib
import json
import shutil
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

from cryptography.fernet import Fernet

from tests.formats.peers import install_agent
from tests.harness import POSTGRES, Kandev

ROOT = "/tmp/kandev-format-1"


def capture_file():
    return Path(__file__).with_name(f"format-1-{'postgres' if POSTGRES else 'sqlite'}.tar.xz")


def installation(folder, notify_url):
    """The server that was killed, ready to start, and the record of what it had answered.

    The owner's agents are paused, so that the queue stays as it is. Notifications go to `notify_url`.
    """
    server, record = _unpack(folder)
    if POSTGRES:
        import psycopg

        url = server.env["KANDEV_DATABASE_URL"]
        with psycopg.connect(url) as database:
            database.execute((folder / "database.sql").read_text().replace(ROOT, str(folder)))
        with psycopg.connect(url) as database:  # the dump has emptied the first connection's search path
            _pause_and_redirect(database, server.data, notify_url)
    else:
        _relocate_sqlite(server.data, folder, notify_url)
    return server, record


def restored_backup(folder, notify_url):
    """As `installation`, but the data folder is lost, and `kandev restore` has made a new one."""
    server, record = _unpack(folder)
    shutil.rmtree(server.data)
    contents = folder / "backup"
    with tarfile.open(folder / "backup.tar") as tar:
        tar.extractall(contents, filter="tar")
    _relocate_sqlite(contents, folder, notify_url)
    with tarfile.open(folder / "backup.tar", "w") as tar:
        for path in contents.iterdir():
            tar.add(path, path.name)
    result = server.run("restore", "backup.tar")
    assert result.returncode == 0, result.stderr
    return server, record


def _unpack(folder):
    with tarfile.open(capture_file()) as tar:
        tar.extractall(folder, filter="tar")
    # Git's links between repositories and worktrees, the remote's address, and the record.
    for pattern in ("data/**/.git", "code/*/.git/worktrees/*/gitdir", "code/*/.git/config", "record.json"):
        for path in filter(Path.is_file, folder.glob(pattern)):
            path.write_text(path.read_text().replace(ROOT, str(folder)))
    server = Kandev(folder)
    install_agent(server)
    return server, json.loads((folder / "record.json").read_text())


def _relocate_sqlite(data, folder, notify_url):
    with closing(sqlite3.connect(data / "kandev.sqlite3")) as database, database:
        columns = database.execute(
            "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'"
        )
        for table, column in columns.fetchall():
            database.execute(
                f'UPDATE "{table}" SET "{column}" = replace("{column}", :old, :new) WHERE instr("{column}", :old)',
                {"old": ROOT, "new": str(folder)},
            )
        _pause_and_redirect(database, data, notify_url)


def _pause_and_redirect(database, data, notify_url):
    database.execute(
        "UPDATE preferences_usersettings SET agents_paused = true "
        "WHERE user_id IN (SELECT id FROM accounts_user WHERE is_staff)"
    )
    # The port of the capture's receiver may be anyone's by now. This is how that release encrypted a URL.
    key = hashlib.sha256((data / "secrets.key").read_text().strip().encode()).digest()
    sealed = Fernet(base64.urlsafe_b64encode(key)).encrypt(notify_url.encode()).decode()
    database.execute(f"UPDATE notifications_target SET sealed_url = '{sealed}'")
