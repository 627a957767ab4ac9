"""Frames for the demo agent's script. The files here are recorded conversations with real agents."""

import json
from pathlib import Path

DETAILS = {
    "agentId": "a-7",
    "description": "List the parsers",
    "prompt": "Find every parser in src/.",
    "model": "composer-2.5-fast",
    "durationMs": 41,
    "subagentType": {"custom": {"unspecified": {}}},
}


def recorded(name):
    """What a real agent sent until its restart, without the changes of model, which a client asked for."""
    for line in (Path(__file__).parent / f"{name}.jsonl").read_text().splitlines():
        sent = json.loads(line)["frame"]
        if sent.get("method") == "session/load":
            return
        if sent.get("method") in ("session/update", "session/request_permission") and "configOptions" not in line:
            yield sent


def replayed(name):
    return [f"@frame {json.dumps(sent)}".replace(sent["params"]["sessionId"], "$SESSION") for sent in recorded(name)]


def frame(method, params, **more):
    return f"@frame {json.dumps({'method': method, 'params': params} | more)}"


def update(name, session="$SESSION", **fields):
    return frame("session/update", {"sessionId": session, "update": {"sessionUpdate": name, **fields}})


def chunk(words, **fields):
    return update("agent_message_chunk", content={"type": "text", "text": words}, **fields)


def claude(**meta):
    return {"_meta": {"claudeCode": meta}}


def cursor_call(id="t1"):
    call = {"title": "Task: Subagent task", "kind": "other", "status": "pending", "rawInput": {"_toolName": "task"}}
    return update("tool_call", toolCallId=id, **call)


def cursor_task(id="t1", **details):
    return frame("cursor/task", {"toolCallId": id} | details)


def cursor_end(id="t1", **output):
    return update("tool_call_update", toolCallId=id, status="completed", rawOutput=output)
