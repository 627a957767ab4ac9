"""Calls that meet a merge, an agent on its way out, or each other."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from kandev.git.command import git
from tests.harness import eventually

WRITES_AS_IT_LEAVES = """sh -c 'trap "" TERM; "$@"; echo late > late.txt' sh"""


@pytest.fixture
def workspace(api):
    return api.workspace()


def test_a_message_during_a_slow_commit_hook_runs_after_the_merge(api, workspace, tmp_path):
    task = api.run(workspace, api.profile("Free", mode="auto"), "@write first.txt 1")
    root, gate = Path(workspace["repository"]["local_path"]), tmp_path / "gate"
    os.mkfifo(gate)
    (root / ".git/hooks").mkdir(exist_ok=True)
    hook = f"#!/bin/sh\ncd {tmp_path}\n[ -e begun ] && exit\nexec 3< gate\ntouch begun\ncat <&3\n"
    (root / ".git/hooks/pre-commit").write_text(hook)
    (root / ".git/hooks/pre-commit").chmod(0o755)

    # The hook's first run waits until the gate is closed.
    with ThreadPoolExecutor(1) as thread, gate.open("r+b", buffering=0):
        merging = thread.submit(api.post, f"/tasks/{task['id']}/merge", message="Add a file")
        eventually((tmp_path / "begun").exists)
        sent = api.post(f"/tasks/{task['id']}/messages", text="@write second.txt 2")
        assert api.run(workspace, api.profile("Other"), "@say the runner has looked again")["state"] == "idle"
        assert api.get(f"/tasks/{task['id']}")["state"] == "merging"
        assert api.get(f"/messages/{sent['id']}")["status"] == "queued"

    assert merging.result()["workflow_step_id"] != workspace["steps"]["Done"]
    assert api.wait(task, "idle")["workflow_step_id"] == workspace["steps"]["Review"]
    assert git(root, "ls-tree", "--name-only", "main").split() == ["README.md", "first.txt"]
    assert [file["path"] for file in api.get(f"/tasks/{task['id']}/changes")["files"]] == ["second.txt"]


def test_delete_waits_for_the_agent_and_refuses_what_it_wrote_after_the_look(api, workspace):
    profile = api.profile("Late", mode="auto", command_prefix=WRITES_AS_IT_LEAVES)
    task = api.start(workspace, profile, "@write shown.txt 1", "@say written", "@sleep 600")
    eventually(lambda: api.said(task))
    path, folder = f"/api/v1/tasks/{task['id']}", Path(api.get(f"/tasks/{task['id']}")["worktree_path"])
    look = api.send("DELETE", path)[1]
    assert look["files"] == ["shown.txt"]

    status, again = api.send("DELETE", f"{path}?force=true&seen={look['fingerprint']}")

    assert (status, sorted(again["files"]), (folder / "late.txt").exists()) == (409, ["late.txt", "shown.txt"], True)
    assert api.send("DELETE", f"{path}?force=true&seen={again['fingerprint']}")[0] == 200
    assert not folder.exists()


def test_archive_beside_delete_ends_with_the_task_deleted(api, workspace):
    task = api.run(workspace, api.profile("Free", mode="auto"), "@write a.txt 1")
    path = f"/api/v1/tasks/{task['id']}"
    with ThreadPoolExecutor(4) as threads:
        archives = [threads.submit(api.send, "POST", f"{path}/archive") for _ in range(2)]
        deletes = [threads.submit(api.send, "DELETE", f"{path}?force=true") for _ in range(2)]
    assert {call.result()[0] for call in archives} <= {200, 404}
    assert sorted(call.result()[0] for call in deletes) == [200, 404]
    assert (api.send("GET", path)[0], Path(task["worktree_path"]).exists()) == (404, False)
