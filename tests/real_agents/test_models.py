"""Which model really ran, by the model server's own log."""

import pytest

from tests.harness import tool
from tests.mcp.names import TOOL_NAMES

CHEAP, COSTLY, MISSING = "scripted-cheap", "scripted-costly", "missing-model"


def work(requests):
    """What was said on the tasks' prompts, and by which model."""
    return sorted((request["said"], request["model"]) for request in requests if not request["side"])


def outcome(api, task):
    (session,) = api.sessions(api.wait(task))
    return session["model_outcome"], session["effective_model"], session["error"]


@pytest.mark.parametrize(
    ("choice", "source", "child_model"),
    [("current_task", "current_task", COSTLY), ("workspace_default", "workspace", CHEAP)],
    ids=["current_task", "workspace_default"],
)
def test_task_actions_decides_the_childs_model(api, agent, make_profile, model_log, choice, source, child_model):
    workspace = api.workspace(default_agent_profile_id=make_profile("Cheap", CHEAP)["id"])
    api.patch("/user/settings", mcp_task_agent_profile_default=choice)
    hand_over = tool("create_task", title="Child", prompt="@say child works")

    parent = api.run(workspace, make_profile("Costly", COSTLY), "@say parent hands over", hand_over, "@say parent ends")

    assert parent["state"] == "idle", api.messages(parent)
    (child,) = [task for task in api.tasks(workspace) if task["id"] != parent["id"]]
    assert outcome(api, parent) == ("as_requested", agent.model_prefix + COSTLY, "")
    assert outcome(api, child) == ("as_requested", agent.model_prefix + child_model, "")
    assert (child["profile_source"], api.said(child)) == (source, "child works")
    assert work(model_log()) == [("child works", child_model), ("parent ends", COSTLY), ("parent hands over", COSTLY)]
    for request in model_log():
        missing = [name for name in TOOL_NAMES if not any(offered.endswith(name) for offered in request["tools"])]
        assert request["side"] or not missing


def test_a_strict_profile_with_a_missing_model_sends_no_prompt(api, agent, make_profile, model_log):
    task = api.run(api.workspace(), make_profile("Strict", MISSING), "@say this must not run")

    checks = {(MISSING, True)} if agent.checks_models else set()
    assert {(request["model"], request["side"]) for request in model_log()} == checks
    result, _, error = outcome(api, task)
    assert (task["state"], result) == ("failed", "refused")
    assert MISSING in error


def test_a_named_fallback_runs_in_place_of_a_missing_model(api, agent, make_profile, model_log):
    task = api.run(api.workspace(), make_profile("Lenient", MISSING, fallback_model=CHEAP), "@say fallback works")

    assert work(model_log()) == [("fallback works", CHEAP)]
    assert outcome(api, task) == ("fallback", agent.model_prefix + CHEAP, "")
    assert len(api.messages(task, "warning")) == 1


@pytest.mark.parametrize("agent", ["claude"], indirect=True)
@pytest.mark.parametrize("model", ["claude-opus-4-1", "claude-sonnet-4-5-20250929"])
def test_a_pinned_full_id_is_the_model_that_runs(api, agent, make_profile, model_log, model):
    task = api.run(api.workspace(), make_profile("Pinned", model), "@say pinned works")

    assert outcome(api, task) == ("as_requested", model, "")
    assert work(model_log()) == [("pinned works", model)]
