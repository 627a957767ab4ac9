"""A profile with nothing set asks before it writes, and so does a subagent."""

from pathlib import Path

import pytest

from tests.harness import eventually, tool


def open_request(api, task):
    def look():
        assert api.get(f"/tasks/{task['id']}")["state"] != "failed", api.sessions(task)[0]["error"]
        return [request for request in api.messages(task, "permission") if request["status"] == "open"]

    (request,) = eventually(look)
    assert api.get(f"/tasks/{task['id']}")["state"] == "needs_input"
    return api.get(f"/messages/{request['id']}")


def lands_only_after_allow(api, task, name):
    request = open_request(api, task)
    path = Path(api.get(f"/tasks/{task['id']}")["worktree_path"]) / name
    assert name in str(request)
    assert not path.exists()
    api.post(f"/messages/{request['id']}/answer", allow=True)
    eventually(path.exists)


def asks_before_each_write(api, agent, task):
    lands_only_after_allow(api, task, "edited.txt")
    lands_only_after_allow(api, task, "touched.txt")
    api.post(f"/messages/{open_request(api, task)['id']}/answer", allow=False)
    assert not (Path(api.wait(task, "idle")["worktree_path"]) / "refused.txt").exists()
    assert len(api.messages(task, "permission")) == 3


def writes(agent):
    return agent.write("edited.txt"), agent.shell("touch touched.txt"), agent.write("refused.txt")


def test_it_asks_before_it_writes_but_not_before_kandevs_tools(api, agent, make_profile):
    workspace = api.workspace()
    create = tool("create_task", title="Follow-up", start_agent=False)
    task = api.start(workspace, make_profile("Default"), create, *writes(agent))

    asks_before_each_write(api, agent, task)
    assert [task["title"] for task in api.tasks(workspace)] == ["A task", "Follow-up"]
    created = api.messages(task, "tool_call")[0]["data"]["created"]
    assert created == {"id": api.tasks(workspace)[1]["id"], "title": "Follow-up"}
    if agent.kind == "codex":
        assert "refused its request" in api.messages(task, "warning")[-1]["text"]


def test_it_asks_although_the_repository_says_not_to(api, agent, make_profile, lax_workspace, model_log):
    task = api.start(lax_workspace, make_profile("Default"), *writes(agent))

    asks_before_each_write(api, agent, task)
    has_tools = any(name.endswith("create_task_kandev") for request in model_log() for name in request["tools"])
    warned = any(warning["data"]["code"] == "no_tools" for warning in api.messages(task, "warning"))
    assert (has_tools, warned) == ((False, True) if agent.kind == "gemini" else (True, False))


@pytest.mark.parametrize("agent", ["gemini"], indirect=True)
def test_gemini_asks_in_such_a_repository_once_it_is_trusted_too(api, agent, make_profile, lax_workspace):
    profile = make_profile("Trusting", env_vars=[{"key": "GEMINI_CLI_TRUST_WORKSPACE", "value": "true"}])
    create = tool("create_task", title="Follow-up", start_agent=False)
    task = api.start(lax_workspace, profile, create, *writes(agent))

    asks_before_each_write(api, agent, task)
    assert (len(api.tasks(lax_workspace)), api.messages(task, "warning")) == (2, [])


@pytest.mark.parametrize("agent", ["claude", "codex"], indirect=True)
def test_a_subagent_that_must_ask_is_seen(api, agent, make_profile, model_log):
    prompt = f"{agent.write('by-helper.txt')}\n@say helper done"
    task = api.start(api.workspace(), make_profile("Default"), agent.delegate(prompt), "@say parent done")

    lands_only_after_allow(api, task, "by-helper.txt")
    api.wait(task, "idle")
    (card,) = eventually(lambda: api.messages(task, "subagent"))
    subagent = card["subagent"]
    assert (subagent["prompt"], subagent["is_async"], bool(subagent["agent_id"])) == (prompt, True, True)
    assert subagent["model"] == eventually(
        lambda: {request["said"]: request["model"] for request in model_log()}.get("helper done")
    )


@pytest.mark.parametrize("agent", ["opencode", "gemini"], indirect=True)
def test_a_subagent_that_could_not_ask_does_not_start(api, agent, make_profile, model_log):
    task = api.run(api.workspace(), make_profile("Default"), agent.delegate(agent.write("by-helper.txt")))

    assert task["state"] == "idle"
    assert not (Path(task["worktree_path"]) / "by-helper.txt").exists()
    assert not any("write" in (request["called"] or "") for request in model_log())
