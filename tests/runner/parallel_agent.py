"""An ACP agent, run as a file, that asks two permissions at once and notes the answers in its argument's file."""

import json
import sys
from pathlib import Path

COMMANDS = ("ls", "rm -rf build")
OPTIONS = [{"optionId": kind, "name": kind, "kind": kind} for kind in ("allow_once", "reject_once")]
ANSWERS = {
    "initialize": {"protocolVersion": 1, "agentCapabilities": {"mcpCapabilities": {"http": True}}},
    "session/new": {"sessionId": "s"},
    "session/prompt": {"stopReason": "end_turn"},
}


def send(**frame):
    print(json.dumps({"jsonrpc": "2.0"} | frame), flush=True)


def ask(frames):
    for command in COMMANDS:
        call = {"toolCallId": command, "title": command, "kind": "execute"}
        params = {"sessionId": "s", "toolCall": call, "options": OPTIONS}
        send(id=command, method="session/request_permission", params=params)
    for _ in COMMANDS:
        answer = next(frames)
        with Path(sys.argv[1]).open("a") as log:
            log.write(f"{answer['id']}: {answer['result']['outcome']['optionId']}\n")


if __name__ == "__main__":
    frames = map(json.loads, sys.stdin)
    for request in frames:
        if request["method"] == "session/prompt":
            ask(frames)
        if "id" in request:
            send(id=request["id"], result=ANSWERS.get(request["method"], {}))
