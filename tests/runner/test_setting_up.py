from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from kandev.git.command import git
from tests.harness import eventually, living


@pytest.fixture
def shop(api):
    return api.workspace(), api.profile("Builder", mode="auto")


def configure(api, workspace, **fields):
    return Path(api.patch(f"/repositories/{workspace['repository']['id']}", **fields)["local_path"])


def test_files_are_copied_then_both_scripts_run_and_a_failure_can_be_retried(api, shop):
    root = configure(api, shop[0], copy_files=".env, *.pem", setup_script="cat .env\r\nexit 4")
    (root / ".git/info/exclude").write_text(".env\n")
    (root / ".env").write_text("copied\n")
    executor = api.post("/executors/worktree/profiles", name="Second", prepare_script="echo executor >> order")
    task = api.run(*shop, "@say hi", executor_profile_id=executor["id"])
    assert (task["state"], api.said(task)) == ("failed", "")
    assert api.sessions(task)[0]["error"].endswith("exit code 4. Fix it, then retry.\n\ncopied\n")
    assert "matches *.pem" in api.messages(task, "warning")[0]["text"]

    configure(api, shop[0], setup_script="#!/usr/bin/env bash\n[[ -f .env ]] && echo repository >> order")
    assert api.said(api.wait(api.post(f"/tasks/{task['id']}/start"))) == "hi"
    assert Path(task["worktree_path"], "order").read_text() == "repository\nexecutor\n"
    assert [call["text"] for call in api.messages(task, "tool_call")] == [
        *["Run the set-up script of “shop”"] * 2,
        "Run the prepare script of “Second”",
    ]


def test_output_shows_masked_while_the_script_runs(api, shop):
    configure(api, shop[0], setup_script="echo is $TOKEN; exec sleep 600")
    variables = [{"key": "TOKEN", "value": "hunter2", "secret": True}]
    executor = api.post("/executors/worktree/profiles", name="Keyed", env_vars=variables)
    task = api.start(*shop, executor_profile_id=executor["id"])
    [call] = eventually(lambda: api.messages(task, "tool_call"))
    eventually(lambda: api.get(f"/messages/{call['id']}")["detail"]["output"] == "is [secret]\n")
    api.post(f"/tasks/{task['id']}/stop")
    eventually(lambda: api.messages(task, "tool_call")[0]["status"] == "cancelled")


def test_the_local_executor_runs_no_set_up_script(api, shop):
    configure(api, shop[0], setup_script="false")
    executor = api.post("/executors/local/profiles", name="In place")
    assert api.said(api.run(*shop, "@say hi", executor_profile_id=executor["id"])) == "hi"


def test_a_stop_ends_the_fetch_and_the_next_start_fetches_again(api, shop, tmp_path):
    workspace = api.post("/workspaces", name="Slow remote")
    url = Path(shop[0]["repository"]["local_path"]).as_uri()
    clone = Path(api.post(f"/workspaces/{workspace['id']}/repositories", url=url)["local_path"])
    git(clone, "config", "remote.origin.uploadpack", f"echo $$ > {tmp_path}/pid; exec sleep 600 #")
    task = api.start(workspace, shop[1], "@say hi")
    remote = psutil.Process(int(eventually(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text())))
    git(clone, "config", "--unset", "remote.origin.uploadpack")
    api.post(f"/tasks/{task['id']}/stop")
    assert api.said(api.wait(api.post(f"/tasks/{task['id']}/start"))) == "hi"
    # A fetch that was left to run into its time limit would have given a warning.
    assert (api.messages(task, "warning"), living([remote])) == ([], [])


def test_twenty_tasks_started_at_once_in_a_clone_all_get_their_worktree(api, shop):
    workspace = api.post("/workspaces", name="Busy")
    url = Path(shop[0]["repository"]["local_path"]).as_uri()
    # The script fails so that twenty agents need not start: the worktrees are made by then.
    api.post(f"/workspaces/{workspace['id']}/repositories", url=url, setup_script="cat README.md; false")
    api.patch("/user/settings", max_running_agents=20)
    with ThreadPoolExecutor(20) as pool:
        started = list(pool.map(lambda _: api.start(workspace, shop[1]), range(20)))
    tasks = [api.wait(task) for task in started]
    assert len({task["branch"] for task in tasks}) == len({task["worktree_path"] for task in tasks}) == 20
    for task in tasks:
        assert api.sessions(task)[0]["error"].endswith("# Shop\n")
        assert api.messages(task, "warning") == []


def test_slow_scripts_hold_up_neither_a_stop_nor_another_start(api, shop, tmp_path):
    """Nine are more than any pool of threads that Kandev has, and than asyncio's on a machine with four cores."""
    api.patch("/user/settings", max_running_agents=20)
    working = api.start(api.workspace(), shop[1], "@child", "@sleep 600")
    child = psutil.Process(int(eventually(lambda: api.said(working))))
    configure(api, shop[0], setup_script=f"touch {tmp_path}/begun-$$; exec sleep 600")
    slow = [api.start(*shop) for _ in range(9)]
    try:
        eventually(lambda: len(list(tmp_path.glob("begun-*"))) == len(slow))
        scripts = [psutil.Process(int(path.name.removeprefix("begun-"))) for path in tmp_path.glob("begun-*")]

        api.post(f"/tasks/{working['id']}/stop")
        eventually(lambda: not living([child]))
        assert api.said(api.run(api.workspace(), shop[1], "@say not held up")) == "not held up"
        assert living(scripts) == scripts
        api.post(f"/tasks/{slow[0]['id']}/stop")
        eventually(lambda: len(living(scripts)) == len(slow) - 1)
    finally:
        for task in slow:
            api.post(f"/tasks/{task['id']}/stop")
