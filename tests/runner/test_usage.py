"""A turn's cost and tokens are kept, however it ends."""

import json
import os

import psutil
import pytest

from tests.harness import eventually, living

COST = {"sessionUpdate": "usage_update", "used": 1, "size": 100, "cost": {"amount": 0.125, "currency": "USD"}}
REPORT = "@frame " + json.dumps(
    {"jsonrpc": "2.0", "method": "session/update", "params": {"sessionId": "$SESSION", "update": COST}}
)


@pytest.fixture
def shop(api):
    """A turn costs 0.25, and takes 1,000 tokens in and 100 out."""
    return api.workspace(), api.profile("Costly", model="demo-costly", mode="auto")


def usage(api, task):
    turns = api.get(f"/tasks/{task['id']}/turns")["turns"]
    return [(turn["outcome"], turn["cost_usd"], turn["input_tokens"], turn["output_tokens"]) for turn in turns]


def test_a_turn_that_finishes_as_it_crosses_a_budget_is_complete(api, shop):
    api.patch("/user/settings", task_budget_usd=0.1)
    task = api.run(*shop, "@say done")
    assert (task["state"], task["workflow_step_id"]) == ("idle", shop[0]["steps"]["Review"])
    assert usage(api, task) == [("completed", 0.25, 1000, 100)]

    api.post(f"/tasks/{task['id']}/messages", text="@say more")
    assert api.get(f"/tasks/{task['id']}/approval")["prompts"] == ["@say more"]


def test_a_turn_that_a_budget_cancels_keeps_its_usage(api, shop):
    api.patch("/user/settings", task_budget_usd=0.1)
    task = api.run(*shop, REPORT, "@sleep 600")
    assert (task["state"], usage(api, task)) == ("awaiting_approval", [("cancelled", 0.25, 1000, 100)])


def test_an_agent_that_ignores_the_cancel_is_ended(api, shop, tmp_path):
    for name in ("gate", "never-read"):
        os.mkfifo(tmp_path / name)
    api.patch("/user/settings", task_budget_usd=0.1)
    task = api.start(*shop, "@child", f"@write {tmp_path}/gate x", REPORT, f"@write {tmp_path}/never-read x")
    child = psutil.Process(int(eventually(lambda: api.said(task))))
    processes = [child, child.parent()]
    (tmp_path / "gate").read_text()

    assert api.wait(task)["state"] == "awaiting_approval"
    eventually(lambda: not living(processes))
    assert usage(api, task) == [("cancelled", 0.125, None, None)]


def test_a_stop_keeps_the_turns_usage_and_a_resume_does_not_count_it_again(api, shop):
    task = api.start(*shop, "@say begun", "@sleep 600")
    eventually(lambda: api.said(task))

    api.post(f"/tasks/{task['id']}/stop")
    api.post(f"/tasks/{task['id']}/messages", text="@say again")

    api.wait(task)
    assert usage(api, task) == [("cancelled", 0.25, 1000, 100), ("completed", 0.25, 1000, 100)]
    assert [session["cost_usd"] for session in api.sessions(task)] == [0.5]
