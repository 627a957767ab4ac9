import shutil
from pathlib import Path

import psutil
import pytest

from tests.harness import eventually


@pytest.fixture
def workspace(api):
    return api.workspace()


@pytest.fixture
def profile(api):
    return api.profile("Plain")


def test_a_card_runs_in_its_own_worktree_and_moves_to_review(api, workspace):
    task = api.run(workspace, api.profile("Free", mode="auto"), "@think hm", "@write new.txt hello", "@say done")
    assert task["workflow_step_id"] == workspace["steps"]["Review"]
    assert (Path(task["worktree_path"]) / "new.txt").read_text().strip() == "hello"
    assert not (Path(workspace["repository"]["local_path"]) / "new.txt").exists()
    assert [message["type"] for message in api.messages(task)] == ["user", "thought", "tool_call", "agent"]


def test_moving_to_the_start_step_starts_it_and_a_message_in_review_is_the_only_prompt(api, workspace, profile):
    task = api.start(workspace, profile, "@say one", start_agent=False, workflow_step_id=workspace["steps"]["Backlog"])
    api.wait(api.post(f"/tasks/{task['id']}/move", workflow_step_id=workspace["steps"]["In Progress"]))
    api.post(f"/tasks/{task['id']}/messages", text="@say two")
    assert api.wait(task)["workflow_step_id"] == workspace["steps"]["Review"]
    assert [message["text"] for message in api.messages(task)] == ["@say one", "one", "@say two", "two"]


@pytest.mark.parametrize("allow", [True, False])
def test_a_permission_request_waits_for_a_person_and_the_first_answer_wins(api, workspace, profile, allow):
    task = api.run(workspace, profile, "@write new.txt hello", "@say after")
    assert task["state"] == "needs_input"
    api.post(f"/tasks/{task['id']}/messages", text="@say queued")
    [request] = api.messages(task, "permission")
    api.post(f"/messages/{request['id']}/answer", allow=allow)
    assert api.send("POST", f"/api/v1/messages/{request['id']}/answer", {"allow": not allow})[0] == 409
    api.wait(task, "idle")
    assert (Path(task["worktree_path"]) / "new.txt").exists() == allow
    assert [message["text"] for message in api.messages(task)][-3:] == ["after", "@say queued", "queued"]


def test_auto_approve_allows_once_and_the_conversation_records_it(api, workspace):
    task = api.run(workspace, api.profile("Unattended", auto_approve=True), "@write new.txt hello")
    [request] = api.messages(task, "permission")
    [chosen] = [
        option for option in request["data"]["options"] if option["id"] == request["data"]["answer"]["option_id"]
    ]
    assert (task["state"], chosen["kind"]) == ("idle", "allow_once")


def test_tasks_past_the_limit_queue_first_in_first_out(api, workspace, profile):
    api.patch("/user/settings", max_running_agents=1)
    first, second, third = (api.start(workspace, profile, "@sleep 60") for _ in range(3))
    api.wait(first, "running")
    assert [task["state"] for task in api.tasks(workspace)] == ["running", "queued", "queued"]
    api.post(f"/tasks/{first['id']}/stop")
    api.wait(second, "running")
    assert [task["state"] for task in api.tasks(workspace)] == ["idle", "running", "queued"]
    for task in (third, second):
        api.post(f"/tasks/{task['id']}/stop")


def test_a_disabled_profile_runs_no_further_turn(api, workspace, profile):
    task = api.run(workspace, profile, "@say hi")
    api.patch(f"/agent-profiles/{profile['id']}?force=true", enabled=False)
    status, answer = api.send("POST", f"/api/v1/tasks/{task['id']}/messages", {"text": "@say more"})
    assert (status, answer["code"]) == (409, "profile_unavailable")
    assert api.get(f"/tasks/{task['id']}")["workflow_step_id"] == workspace["steps"]["Review"]


def test_a_repository_that_is_gone_starts_no_agent(api, workspace, profile):
    task = api.start(workspace, profile, "@say hi", start_agent=False)
    shutil.rmtree(Path(workspace["repository"]["local_path"]) / ".git")
    task = api.wait(api.post(f"/tasks/{task['id']}/start"))
    assert (task["state"], task["worktree_path"], api.said(task)) == ("failed", "", "")
    assert "not a git repository" in api.sessions(task)[0]["error"]


def test_the_local_executor_works_in_the_checkout_after_its_prepare_script(api, workspace, profile):
    executor = api.post(
        "/executors/local/profiles",
        name="Set up",
        prepare_script="echo $WORD >> ready",
        env_vars=[{"key": "WORD", "value": "yes"}],
    )
    task = api.run(workspace, profile, "@say hi", executor_profile_id=executor["id"])
    assert task["worktree_path"] == workspace["repository"]["local_path"]
    assert (Path(task["worktree_path"]) / "ready").read_text() == "yes\n"


def test_a_failing_prepare_script_shows_its_output_and_a_hanging_one_can_be_stopped(api, workspace, profile):
    executor = api.post("/executors/worktree/profiles", name="Broken", prepare_script="echo no luck >&2\nexit 3")
    task = api.run(workspace, profile, "@say hi", executor_profile_id=executor["id"])
    assert "exit code 3" in api.sessions(task)[0]["error"]
    assert "no luck" in api.sessions(task)[0]["error"]

    api.patch(f"/executor-profiles/{executor['id']}", prepare_script="echo $$ > pid; exec sleep 600")
    api.post(f"/tasks/{task['id']}/start")
    pid_file = Path(task["worktree_path"]) / "pid"
    pid = eventually(lambda: pid_file.exists() and pid_file.read_text().strip())
    api.post(f"/tasks/{task['id']}/stop")
    eventually(lambda: not psutil.pid_exists(int(pid)))


def test_a_blocked_task_starts_when_its_blockers_are_done(api, workspace, profile):
    blocker = api.start(workspace, profile, start_agent=False)
    arguments = {"workspace_id": workspace["id"], "agent_profile_id": profile["id"], "blocked_by": [blocker["id"]]}
    task = api.mcp("create_task", title="Later", prompt="@say go", **arguments)["structuredContent"]
    api.post(f"/tasks/{blocker['id']}/move", workflow_step_id=workspace["steps"]["Review"])
    assert api.get(f"/tasks/{task['id']}")["state"] == "blocked"
    api.post(f"/tasks/{blocker['id']}/move", workflow_step_id=workspace["steps"]["Done"])
    assert api.said(api.wait(task, "idle")) == "go"


def test_an_executors_secret_is_masked_in_a_scripts_output(api, workspace, profile):
    variables = [{"key": "TOKEN", "value": "hunter2", "secret": True}]
    executor = api.post(
        "/executors/worktree/profiles", name="Loud", prepare_script="echo is $TOKEN; false", env_vars=variables
    )
    task = api.run(workspace, profile, executor_profile_id=executor["id"])
    assert api.sessions(task)[0]["error"].endswith("is [secret]\n")
