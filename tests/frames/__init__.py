"""Frames for the demo agent's script. The files here are recorded conversations with real agents."""

import json

DETAILS = {
    "agentId": "a-7",
    "description": "List the parsers",
    "prompt": "Find every parser in src/.",
    "model": "composer-2.5-fast",
    "durationMs": 41,
    "subagentType": {"custom": {"unspecified": {}}},
}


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
