"""A database that another program has locked, and a disk that is full."""

import fcntl
import sqlite3
import sys
from contextlib import closing, contextmanager

import psutil
import pytest

from tests.harness import POSTGRES, Kandev, eventually

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(bool(POSTGRES) or sys.platform != "linux", reason="for SQLite's file, on Linux"),
]

IMPATIENT = "from kandev.core import database; database.BUSY_SECONDS = 0.3; from kandev.cli.main import main; main()"


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with Kandev(tmp_path_factory.mktemp("refusing"), (sys.executable, "-c", IMPATIENT)).migrated() as server:
        yield server.client()
    assert "Traceback" not in server.log, server.log


@contextmanager
def locked(server):
    with closing(sqlite3.connect(server.data / "kandev.sqlite3")) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


@contextmanager
def full(server):
    """The server can write nothing past this place in a file. That leaves room in its log, and none in its database."""
    process = psutil.Process(server.process.pid)
    before = process.rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (len(server.log) + 50_000, before[1]))
    try:
        yield
    finally:
        process.rlimit(psutil.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("fault", [locked, full])
def test_callers_are_refused_and_a_running_turn_goes_on_afterwards(api, fault):
    server, workspace = api.server, api.workspace(fault.__name__)
    new_token, waits = server.client().token, server.log.count("refused a write")
    task = api.start(workspace, api.profile(fault.__name__), "@say before", "@stream 50 50")
    eventually(lambda: "before" in api.said(task))
    api.post(f"/tasks/{task['id']}/messages", text="@say acknowledged")

    with fault(server):
        status, answer = api.send("POST", f"/api/v1/tasks/{task['id']}/messages", {"text": "@say refused"})
        assert (status, answer["code"]) == (503, "database_unavailable")
        assert "it was not saved" in answer["error"]
        same = {field: task[field] for field in ("workspace_id", "agent_profile_id")}
        refusal = api.mcp("create_task", title="Refused", **same)
        assert "it was not saved" in refusal["content"][0]["text"]
        assert api.send("GET", f"/api/v1/tasks/{task['id']}", Authorization=f"Bearer {new_token}")[0] == 200
        eventually(lambda: server.log.count("refused a write") > waits)

    assert api.wait(task)["state"] == "idle"
    assert api.said(task).split() == ["before", *map(str, range(50)), "acknowledged"]
    assert len(api.tasks(workspace)) == 1


@pytest.mark.parametrize("fault", [locked, full])
def test_a_start_that_cannot_be_recorded_fails_clearly_and_can_be_retried(api, fault, tmp_path):
    server, workspace = api.server, api.workspace(f"{fault.__name__} start")
    script = f"flock {tmp_path}/gate true"
    api.patch(f"/repositories/{workspace['repository']['id']}", setup_script=script)
    waits = server.log.count("refused a write")
    with (tmp_path / "gate").open("w") as gate:
        fcntl.flock(gate, fcntl.LOCK_EX)
        task = api.start(workspace, api.profile(f"{fault.__name__} start"), "@say done")
        eventually(lambda: api.messages(task, "tool_call"))
        with fault(server):
            fcntl.flock(gate, fcntl.LOCK_UN)
            eventually(lambda: server.log.count("refused a write") > waits)

    assert api.wait(task)["state"] == "failed"
    assert api.sessions(task)[0]["error_code"] == "database_unavailable"
    api.post(f"/tasks/{task['id']}/start")
    assert api.said(api.wait(task)) == "done"
