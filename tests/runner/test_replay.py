"""What four real agents sent, played again by the demo agent."""

import json
from pathlib import Path

import pytest

from tests import frames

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


def recorded_script(agent):
    """The agent's frames until its restart, without the changes of model, which a client asked for."""
    for line in (Path(frames.__file__).parent / f"{agent}.jsonl").read_text().splitlines():
        frame = json.loads(line)["frame"]
        if frame.get("method") == "session/load":
            return
        if frame.get("method") in ("session/update", "session/request_permission") and "configOptions" not in line:
            yield "@frame " + json.dumps(frame).replace(frame["params"]["sessionId"], "$SESSION")


@pytest.mark.parametrize("agent", SUBAGENTS)
def test_a_recorded_conversation_gives_a_sensible_transcript(api, agent):
    task = api.start(api.workspace(), api.profile(f"Replayed {agent}", auto_approve=True), *recorded_script(agent))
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
    assert {call["status"] for call in (written, command, created)} == {"completed"}

    asked = [api.get(f"/messages/{request['id']}") for request in api.messages(task, "permission")]
    assert asked[0]["detail"]["diffs"] == written["detail"]["diffs"]
    assert asked[2]["detail"]["input"]["command"] == "touch c.txt"

    card = api.messages(task, "subagent")[0]["subagent"]
    assert card == card | SUBAGENTS[agent] | {"status": "completed"}
    assert bool(card["agent_id"]) == (agent != "gemini")
