from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.harness import Kandev, eventually


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with Kandev(tmp_path_factory.mktemp("hooks")).migrated() as server:
        yield server.client()


@pytest.mark.parametrize(("action", "state"), [("merge", "merging"), ("commit", "committing")])
def test_a_message_during_a_commit_hook_waits_for_it(api, tmp_path, action, state):
    shop = api.workspace()
    task = api.run(shop, api.profile(action, mode="auto"), "@write first.txt 1")
    url, root, work = f"/tasks/{task['id']}", Path(shop["repository"]["local_path"]), Path(task["worktree_path"])
    hook = root / ".git/hooks/pre-commit"
    hook.write_text(f"#!/bin/sh\ncd {tmp_path}; touch began; until [ -e go ]; do sleep 0.05; done\n")
    hook.chmod(0o755)

    with ThreadPoolExecutor() as threads:
        acting = threads.submit(api.post, f"{url}/{action}")
        try:
            eventually((tmp_path / "began").exists)
            sent = api.post(f"{url}/messages", text="@write second.txt 2")
            assert (sent["status"], api.get(url)["state"]) == ("queued", state)
        finally:
            (tmp_path / "go").touch()
        acting.result()

    eventually((work / "second.txt").exists)
    assert api.wait(task, "idle")["workflow_step_id"] != shop["steps"]["Done"]
    assert [path.name for path in root.glob("*.txt")] == (["first.txt"] if action == "merge" else [])
