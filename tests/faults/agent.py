"""A cheap ACP agent, run as a file. It notes each prompt in the file that its argument names."""

import json
import subprocess
import sys
import time
from pathlib import Path

ANSWERS = {
    "initialize": {"protocolVersion": 1, "agentCapabilities": {"mcpCapabilities": {"http": True}}},
    "session/new": {"sessionId": "faults"},
    "session/prompt": {"stopReason": "end_turn"},
}


def send(**frame):
    print(json.dumps({"jsonrpc": "2.0"} | frame), flush=True)


def work(prompt):
    """The prompt's own words are its last line. Any before it are Kandev's briefing."""
    heard = {"prompt": prompt.splitlines()[-1], "files": sorted(path.name for path in Path.cwd().glob("*.txt"))}
    with Path(sys.argv[1]).open("a") as log:
        log.write(json.dumps(heard) + "\n")
    for word in ("Working", " on", " it."):
        chunk = {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": word}}
        send(method="session/update", params={"sessionId": "faults", "update": chunk})
        time.sleep(0.15)


if __name__ == "__main__":
    # It outlives this process, so it is an orphan unless Kandev ends it.
    subprocess.Popen(["sleep", "3600"], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    for request in map(json.loads, sys.stdin):
        if request["method"] == "session/prompt":
            work(request["params"]["prompt"][0]["text"])
        if "id" in request:
            send(id=request["id"], result=ANSWERS.get(request["method"], {}))
