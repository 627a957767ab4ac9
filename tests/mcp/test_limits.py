"""The limits on what agents start, through a real server and real agents."""

from pathlib import Path

import pytest

from tests.harness import eventually, script, tool


@pytest.fixture
def workspace(api):
    return api.workspace()


@pytest.fixture
def profile(api):
    return api.profile("Plain", model="demo-costly")


def at_rest(api, workspace):
    def look():
        tasks = api.tasks(workspace)
        return tasks if not [task for task in tasks if task["state"] in ("queued", "running")] else None

    return eventually(look, seconds=60)


def test_a_parent_is_told_once_how_its_subtasks_ended(api, workspace, profile):
    children = [
        tool("create_task", title=title, prompt=prompt, parent_id="self")
        for title, prompt in [("Good", "@say All done"), ("Bad", "@exit 3")]
    ]
    parent = api.run(workspace, profile, *children)
    [report] = eventually(
        lambda: [one for one in api.messages(parent, "user")[1:] if one["status"] == "sent" and "“Bad”" in one["text"]]
    )
    assert "exited with code 3" in report["text"]
    at_rest(api, workspace)
    assert (
        "".join(one["text"] for one in api.messages(parent, "user") if one["status"] == "sent").count("> All done") == 1
    )


def test_two_agents_that_message_each_other_for_ever_are_stopped(api, workspace, profile, server):
    parent = api.run(
        workspace, profile, tool("create_task", title="Child", prompt="@say hi", parent_id="self", start_agent=False)
    )
    child = api.tasks(workspace)[1]
    api.post(
        f"/tasks/{child['id']}/messages",
        text=script(*[tool("message_task", task_id=parent["id"], text="@say again")] * 12),
    )
    assert "may be in a loop" in api.wait(parent, "awaiting_approval")["approval_reason"]
    first = api.messages(parent, "user")[1]
    assert (first["data"]["from_task"], "your subtask “Child”" in first["text"]) == (child["id"], True)


def test_stopping_the_tree_stops_the_descendants_and_their_queued_starts(api, workspace, profile):
    api.patch("/user/settings", max_running_agents=3)
    grandchildren = script(*[tool("create_task", title="Below", prompt="@sleep 60")] * 3, "@sleep 60")
    root = api.start(
        workspace, profile, tool("create_task", title="Child", prompt=grandchildren, parent_id="self"), "@sleep 60"
    )
    eventually(lambda: sorted(task["state"] for task in api.tasks(workspace)) == ["queued"] * 2 + ["running"] * 3)
    assert api.get(f"/tasks/{root['id']}/descendants")["total"] == 4
    api.post(f"/tasks/{root['id']}/stop-all")
    assert api.run(workspace, profile, "@say the runner has looked again")["state"] == "idle"
    assert {task["state"] for task in api.tasks(workspace)} == {"idle"}


def test_pausing_takes_agents_off_their_work_and_unpausing_puts_them_back(api, workspace, profile):
    task = api.start(workspace, profile, "@say begun", "@sleep 60")
    eventually(lambda: api.said(task))
    api.patch("/user/settings", agents_paused=True)
    api.wait(task, "queued")
    other = api.start(workspace, profile, "@say later")
    assert [one["state"] for one in api.tasks(workspace)] == ["queued", "queued"]
    api.patch("/user/settings", agents_paused=False)
    assert [api.wait(one)["state"] for one in (task, other)] == ["idle", "idle"]
    assert api.messages(task, "user")[-1]["text"] == "Continue where you left off."


def test_a_budget_cancels_the_tree_s_turns_and_approval_allows_as_much_again(api, workspace, profile):
    api.patch("/user/settings", task_budget_usd=0.2)  # a turn of this model costs 0.25
    parent = api.start(workspace, profile, tool("create_task", title="Child", prompt="@say spent"), "@sleep 60")
    assert "budget per task is $0.20" in api.wait(parent)["approval_reason"]
    api.post(f"/tasks/{parent['id']}/messages", text="@say more")
    assert api.said(api.wait(parent)) == ""
    api.post(f"/tasks/{parent['id']}/approve")
    assert api.said(api.wait(parent)) == "more"
    assert api.run(workspace, api.profile("Cheap"), "@say another tree")["state"] == "idle"


def test_the_daily_budget_holds_new_turns_and_deleting_tasks_does_not_reset_it(api, workspace, profile):
    spent = api.run(workspace, profile, "@say spent")
    api.call("DELETE", f"/tasks/{spent['id']}?force=true")
    api.patch("/user/settings", daily_budget_usd=0.25)
    task = api.run(workspace, profile, "@say not yet")
    assert (task["state"], "daily budget" in task["approval_reason"], api.said(task)) == ("awaiting_approval", True, "")
    assert api.post(f"/tasks/{task['id']}/reject")["state"] == "idle"


def test_cost_counts_once_across_a_resume(api, workspace, profile):
    task = api.run(workspace, profile, "@say one")
    api.post(f"/tasks/{task['id']}/stop")
    api.post(f"/tasks/{task['id']}/messages", text="@say two")
    api.wait(task)
    assert [session["cost_usd"] for session in api.sessions(task)] == [0.5]


def test_retry_does_not_approve_the_profile_that_an_agent_gave_itself(api, workspace, profile):
    freer = api.profile("Freer", auto_approve=True)
    promote = tool("update_task", task_id="self", agent_profile_id=freer["id"])
    task = api.run(workspace, profile, "@write a.txt x", promote, "@fail x")
    api.post(f"/messages/{api.messages(task, 'permission')[0]['id']}/answer", allow=False)
    written = Path(api.wait(task, "failed")["worktree_path"], "a.txt")

    assert api.post(f"/tasks/{task['id']}/start")["state"] == "awaiting_approval"
    assert api.run(workspace, profile, "@say the runner has looked again")["state"] == "idle"
    assert ([session["profile_name"] for session in api.sessions(task)], written.exists()) == (["Plain"], False)

    api.wait(api.post(f"/tasks/{task['id']}/approve"), "failed")
    assert written.read_text() == "x"
