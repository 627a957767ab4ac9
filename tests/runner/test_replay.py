"""What four real agents sent, played again by the demo agent."""

import pytest

from tests.frames import replayed

SPENT = "from kandev.sessions.models import Turn; print(Turn.objects.get(task={!r}).input_tokens)"
SUBAGENTS = {
    "claude": {
        "description": "child",
        "subagent_type": "general-purpose",
        "model": "claude-opus-5-5",
        "is_async": True,
    },
    "opencode": {"prompt": "@say child done", "model": "scripted/scripted-cheap", "is_async": False},
    "codex": {"prompt": "@say child done", "model": "scripted-cheap", "is_async": True},
    "gemini": {"subagent_type": "cli_help", "model": "", "is_async": False},
}


@pytest.mark.parametrize("agent", SUBAGENTS)
def test_a_recorded_conversation_gives_a_sensible_transcript(api, agent):
    task = api.start(api.workspace(), api.profile(f"Replayed {agent}", auto_approve=True), *replayed(agent))
    assert api.wait(task)["state"] == "idle"
    said = api.said(task)
    assert said.index("hello") < said.index("written") < said.index("created") < said.index("parent done")

    calls = [api.get(f"/messages/{call['id']}") for call in api.messages(task, "tool_call")]
    assert [call["data"]["kind"] for call in calls] == ["edit", "edit", "execute", "other"]
    written, _, command, created = calls
    assert [(diff["path"], diff["new"]) for diff in written["detail"]["diffs"]] == [
        ("/workspace/repo/a.txt", "hello\n")
    ]
    assert command["detail"]["input"]["command"] == "touch c.txt"
    assert "task-1" in created["detail"]["output"]
    if agent != "claude":  # recorded with a server whose structured result, which Claude Code shows, is not the task
        assert created["data"]["created"] == {"id": "task-1", "title": "Follow-up"}
    assert {call["status"] for call in (written, command, created)} == {"completed"}

    asked = [api.get(f"/messages/{request['id']}") for request in api.messages(task, "permission")]
    assert asked[0]["detail"]["diffs"] == written["detail"]["diffs"]
    assert asked[2]["detail"]["input"]["command"] == "touch c.txt"

    card = api.messages(task, "subagent")[0]["subagent"]
    assert card == card | SUBAGENTS[agent] | {"status": "completed"}
    assert bool(card["agent_id"]) == (agent != "gemini")


def test_a_codex_turn_that_met_an_api_error_fails(api):
    workspace = api.workspace()
    task = api.run(workspace, api.profile("Limited"), *replayed("turns/codex-429"))

    assert (task["state"], task["workflow_step_id"]) == ("failed", workspace["steps"]["In Progress"])
    assert "error: exceeded retry limit, last status: 429 Too Many Requests. Retry" in api.sessions(task)[0]["error"]
    assert api.said(task) == "before"
    assert api.server.python(SPENT.format(task["id"])) == "1000\n"
