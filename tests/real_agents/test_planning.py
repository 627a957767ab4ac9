"""The template “Plan first”: the workflow approves a plan, not the agent's own request to leave plan mode."""

from pathlib import Path

import pytest

from tests.harness import eventually

PLAN = "# Plan\n\n1. Add `pool` to **Session**\n2. Test it\n"


@pytest.fixture
def plan_first(api):
    """Runs a script in the step Plan. Returns the task, and the steps' ids by name."""
    workspace = api.workspace()
    workflow = api.post(f"/workspaces/{workspace['id']}/workflows", template="plan-first")
    steps = {step["name"]: step["id"] for step in workflow["steps"]}
    return lambda profile, *lines: (api.run(workspace, profile, *lines, workflow_step_id=steps["Plan"]), steps)


@pytest.mark.parametrize("agent", ["claude", "gemini"], indirect=True)
def test_a_proposed_plan_is_the_answer_and_is_built_only_in_the_next_step(api, agent, make_profile, plan_first):
    profile = make_profile("Unattended", auto_approve=True)
    task, steps = plan_first(profile, agent.propose(PLAN), agent.write("early.txt"))

    assert (task["state"], task["workflow_step_id"], api.said(task)) == ("idle", steps["Approve"], PLAN)
    assert api.messages(task, "permission", "warning") == []
    assert not (Path(task["worktree_path"]) / "early.txt").exists()

    api.post(f"/tasks/{task['id']}/messages", text=agent.propose(f"{PLAN}3. Ship it\n"))
    eventually(lambda: "Ship it" in api.said(task))
    assert api.wait(task)["workflow_step_id"] == steps["Approve"]
    assert {session["effective_mode"] for session in api.sessions(task)} == {"plan"}

    api.patch(f"/tasks/{task['id']}", description=agent.write("built.txt"))
    api.post(f"/tasks/{task['id']}/move", workflow_step_id=steps["Build"])
    eventually((Path(task["worktree_path"]) / "built.txt").exists)


@pytest.mark.parametrize("agent", ["codex"], indirect=True)
def test_codex_plans_in_its_own_plan_mode_and_leaves_it_to_build(api, agent, make_profile, plan_first):
    plan = "# Plan\n1. Test it\n"
    task, steps = plan_first(make_profile("Unattended", auto_approve=True), agent.propose(plan))

    # Only in plan mode does Codex take the tags off a plan.
    assert (task["workflow_step_id"], api.said(task)) == (steps["Approve"], plan)
    assert api.messages(task, "permission", "warning", "tool_call") == []

    api.patch(f"/tasks/{task['id']}", description=agent.propose("Built"))
    api.post(f"/tasks/{task['id']}/move", workflow_step_id=steps["Build"])
    eventually(lambda: "<proposed_plan>\nBuilt" in api.said(task))


@pytest.mark.parametrize("agent", ["opencode"], indirect=True)
def test_opencode_has_no_tool_that_leaves_plan_mode(api, make_profile, plan_first, model_log):
    task, steps = plan_first(make_profile("Default"), "@say The plan")

    assert (task["workflow_step_id"], api.said(task)) == (steps["Approve"], "The plan")
    assert not [
        name for request in model_log() for name in request["tools"] if "plan_" in name.removesuffix("plan_kandev")
    ]


@pytest.mark.parametrize("agent", ["claude"], indirect=True)
def test_claude_does_not_plan_with_haiku_and_the_refusal_names_a_way_out_that_works(api, make_profile, plan_first):
    task, _ = plan_first(make_profile("Strict", "haiku"), "@say The plan")
    assert "Plan mode made the agent switch to “sonnet”" in api.sessions(task)[0]["error"]

    task, steps = plan_first(make_profile("Lenient", "haiku", fallback_model="sonnet"), "@say The plan")
    assert (task["workflow_step_id"], api.sessions(task)[0]["effective_model"]) == (steps["Approve"], "sonnet")
