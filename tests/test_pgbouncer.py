"""Kandev behind a real PgBouncer, with its default settings."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict

from kandev.core.postgres import sessions
from kandev.errors import Invalid
from tests.harness import POSTGRES, Kandev, eventually

PGBOUNCER = shutil.which("pgbouncer", path="/usr/sbin:/usr/bin:/usr/local/bin:/opt/homebrew/bin")
pytestmark = pytest.mark.skipif(not (POSTGRES and PGBOUNCER), reason="needs KANDEV_TEST_POSTGRES and pgbouncer")


@contextmanager
def pgbouncer(url, *settings):
    """Yields the URL of that database through PgBouncer, which listens only on a socket in a folder of its own."""
    target = conninfo_to_dict(url)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)
        database = " ".join(f"{key}={value}" for key, value in target.items())
        lines = ["[databases]", f"kandev = {database}", "[pgbouncer]", f"unix_socket_dir = {folder}", "auth_type = any"]
        Path(folder, "pgbouncer.ini").write_text("\n".join([*lines, *settings, ""]))
        user = ["--user", "nobody"] if os.getuid() == 0 else []  # it refuses to run as root
        with subprocess.Popen([PGBOUNCER, "--quiet", *user, f"{folder}/pgbouncer.ini"]) as process:
            try:
                eventually(Path(folder, ".s.PGSQL.6432").exists)
                yield f"postgresql://{target['user']}@{quote(folder, safe='')}:6432/kandev"
            finally:
                process.kill()


def test_a_web_process_and_a_worker_run_a_task_in_session_mode(tmp_path):
    web = Kandev(tmp_path).migrated()
    with pgbouncer(web.env["KANDEV_DATABASE_URL"], "pool_mode = session") as web.env["KANDEV_DATABASE_URL"]:
        web.start("--no-agents")
        worker = web.sibling().start_worker()
        try:
            api = web.client()
            assert api.said(api.run(api.workspace(), api.profile("Plain"), "@say pooled")) == "pooled"
            facts = web.python(
                "from django.db import connection; from kandev.core.live.between_processes import living\n"
                "print(len(living()), connection.cursor().execute('SHOW lock_timeout').fetchone()[0])"
            )
            assert facts.split() == ["2", "20s"]
        finally:
            worker.stop()
            web.stop()
    assert "Traceback" not in web.log, web.log


def test_kandev_does_not_start_in_transaction_mode(tmp_path):
    with pgbouncer(POSTGRES, "pool_mode = transaction") as url:
        done = Kandev(tmp_path, KANDEV_DATABASE_URL=url).run("token")
    assert (done.returncode, done.stderr.strip()) == (1, sessions.SHARED)


@pytest.mark.parametrize("in_turn", [0, 1])
def test_shared_sessions_are_noticed_however_they_are_handed_out(in_turn):
    with (
        pgbouncer(POSTGRES, "pool_mode = transaction", f"server_round_robin = {in_turn}") as url,
        psycopg.connect(url, autocommit=True) as one,
    ):
        with one.transaction(), psycopg.connect(url) as other:  # so that the pool has two sessions
            other.execute("SELECT 1")
        with pytest.raises(Invalid, match="pool_mode = session"):
            sessions.require_own_session(one, conninfo_to_dict(url))
