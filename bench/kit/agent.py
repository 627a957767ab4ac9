"""An ACP agent that costs next to nothing, so that 50 of them leave the machine to Kandev.

It runs as a file, on the standard library alone, and obeys the last line of a prompt that begins with a command.
"""

import fcntl
import json
import socket
import sys
import threading
import time
from pathlib import Path
from typing import Any

CHUNKS_IN_A_PARAGRAPH = 25
# A file in the home folder. It is locked until it holds the time at which all streams begin.
GATE = "gate"


def send(frame: dict[str, object]) -> None:
    print(json.dumps({"jsonrpc": "2.0"} | frame), flush=True)


def update(kind: str, /, **fields: object) -> None:
    send({"method": "session/update", "params": {"sessionId": "bench", "update": {"sessionUpdate": kind} | fields}})


def say(text: str) -> None:
    update("agent_message_chunk", content={"type": "text", "text": text})


def call(number: int, output: str) -> None:
    content = [{"type": "content", "content": {"type": "text", "text": output}}]
    update(
        "tool_call",
        toolCallId=str(number),
        title=f"make part{number}",
        kind="execute",
        status="completed",
        content=content,
    )


def clock() -> None:
    say(str(time.time()))


def stream(chunks: float, rate: float, offset: float) -> None:
    """Each chunk is `NUMBER:MILLISECONDS`, with the time at which it was written."""
    with (Path.home() / GATE).open() as gate:
        fcntl.flock(gate, fcntl.LOCK_SH)
        start = float(gate.read()) + offset
    for number in range(int(chunks)):
        time.sleep(max(0, start + number / rate - time.time()))
        say(f"{number}:{time.time() * 1000:.0f}" + (" " if (number + 1) % CHUNKS_IN_A_PARAGRAPH else "\n\n"))


def work(events: float, last_output_bytes: float = 100) -> None:
    """Tool calls and remarks by turns, so that each event is a message of its own."""
    steps = int(events) // 2
    for number in range(1, steps + 1):
        call(number, "compiled.\n" * (int(last_output_bytes) // 10 if number == steps else 10))
        say(f"Part **{number}** builds. " + ("That was the last." if number == steps else "On to the `next` one."))


COMMANDS = {"@clock": clock, "@stream": stream, "@work": work}


def obey(prompt: str) -> None:
    name, *numbers = [line for line in prompt.splitlines() if line.partition(" ")[0] in COMMANDS][-1].split()
    COMMANDS[name](*map(float, numbers))


def connect_to_tools(servers: list[dict[str, Any]]) -> None:
    """Make one request, as Kandev warns of an agent that makes none."""
    for server in servers:
        _, _, address, path = server["url"].split("/", 3)
        host, _, port = address.rpartition(":")
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "ping"})
        headers = {header["name"]: header["value"] for header in server["headers"]} | {
            "Host": address,
            "Accept": "application/json, text/event-stream",
            "Content-Type": "application/json",
            "Content-Length": len(body),
        }
        lines = [f"POST /{path} HTTP/1.1", *(f"{name}: {value}" for name, value in headers.items()), "", body]
        with socket.create_connection((host, int(port))) as connection:  # urllib would double the start-up time
            connection.sendall("\r\n".join(lines).encode())
            connection.recv(4096)


ANSWERS = {
    "initialize": {"protocolVersion": 1, "agentCapabilities": {"mcpCapabilities": {"http": True}}},
    "session/new": {"sessionId": "bench"},
    "session/prompt": {"stopReason": "end_turn"},
}

if __name__ == "__main__":
    servers = []
    for request in map(json.loads, sys.stdin):
        if request["method"] == "session/new":
            servers = request.get("params", {}).get("mcpServers", [])
        if request["method"] == "session/prompt":
            threading.Thread(target=connect_to_tools, args=[servers]).start()
            obey("\n".join(block.get("text", "") for block in request["params"]["prompt"]))
        if "id" in request:
            send({"id": request["id"], "result": ANSWERS.get(request["method"], {})})
