"""An agent that asks to leave plan mode."""

import pytest

from tests.frames import frame, replayed

PLAN = "# Plan\n\n1. Add `pool` to **Session**\n2. Test it\n"
PROPOSALS = {
    "claude": replayed("turns/claude-plan"),
    "gemini": replayed("turns/gemini-plan"),
    "cursor": [frame("cursor/create_plan", {"toolCallId": "t", "plan": PLAN}, id=0)],
}


def plan_in(api, workspace, **fields):
    events = {"on_enter": [{"type": "enable_plan_mode"}], "on_turn_complete": [{"type": "move_to_next"}]}
    api.patch(f"/workflow-steps/{workspace['steps']['In Progress']}", events=events, **fields)


@pytest.mark.parametrize(("agent", "needs_signal"), [("claude", False), ("gemini", True)])
def test_in_a_planning_step_the_plan_is_the_answer_and_completes_the_turn(api, agent, needs_signal):
    workspace = api.workspace()
    plan_in(api, workspace, auto_advance_requires_signal=needs_signal)
    task = api.run(workspace, api.profile(f"Planning {agent}"), *PROPOSALS[agent], "@say building")

    assert (task["state"], task["workflow_step_id"]) == ("idle", workspace["steps"]["Review"])
    assert api.messages(task, "agent")[0]["text"] == PLAN  # then the demo agent echoes the answer to its request
    assert "building" not in api.said(task)
    assert api.messages(task, "permission", "question") == []
    assert {call["data"]["kind"] for call in api.messages(task, "tool_call")} <= {"edit"}
    assert [warning["data"]["code"] for warning in api.messages(task, "warning")] == ["no_plan_mode"]


def test_the_profile_that_builds_is_handed_the_plan(api, tmp_path):
    workspace, log = api.workspace(), tmp_path / "prompts.jsonl"
    plan_in(api, workspace)
    builder = {"agent_profile_id": api.profile("Builder of plans", "--log", log)["id"], "prompt": "Build it."}
    starts = {"on_enter": [{"type": "auto_start_agent"}]}
    api.patch(f"/workflow-steps/{workspace['steps']['Done']}", events=starts, **builder)
    task = api.run(workspace, api.profile("Planner of builds"), *PROPOSALS["claude"])
    api.wait(api.post(f"/tasks/{task['id']}/move", workflow_step_id=workspace["steps"]["Done"]))

    assert "(Planner of builds):\\n> # Plan\\n> \\n> 1. Add `pool`" in log.read_text()


@pytest.mark.parametrize(("agent", "goes_straight_on"), [("claude", True), ("cursor", False)])
def test_a_person_is_asked_by_cursor_and_where_no_step_waits_for_them(api, agent, goes_straight_on):
    workspace = api.workspace()
    plan_in(api, workspace)
    starts = {"on_enter": [{"type": "auto_start_agent"}] * goes_straight_on}
    api.patch(f"/workflow-steps/{workspace['steps']['Review']}", events=starts)
    task = api.run(workspace, api.profile(f"Asking {agent}"), *PROPOSALS[agent])

    assert (task["state"], len(api.messages(task, "permission", "question"))) == ("needs_input", 1)
    api.post(f"/tasks/{task['id']}/stop")


@pytest.mark.parametrize("agent", ["claude", "gemini"])
def test_elsewhere_a_person_is_asked(api, agent):
    task = api.run(api.workspace(), api.profile(f"Proposing {agent}"), *PROPOSALS[agent])

    (request,) = api.messages(task, "permission")
    assert (task["state"], request["data"]["scope"]) == ("needs_input", "")
    assert api.get(f"/messages/{request['id']}")["detail"] == {"plan": PLAN}
    api.post(f"/tasks/{task['id']}/stop")
