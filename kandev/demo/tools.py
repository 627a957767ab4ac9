"""Calls a tool of the MCP server that the session was given, over HTTP or on stdio."""

import json
import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from urllib.request import ProxyHandler, Request, build_opener

from kandev.demo.wire import Json

PROTOCOL = "2025-06-18"
HELLO = {"protocolVersion": PROTOCOL, "capabilities": {}, "clientInfo": {"name": "kandev-demo", "version": "1"}}


def connect(server: Json) -> None:
    """Greet the server. Like real agents, the demo agent goes on if that fails."""
    with suppress(OSError, ValueError), _connection(server):
        pass


def call_tool(server: Json | None, name: str, arguments: Json) -> tuple[bool, str]:
    """Whether the call worked, and the text of its result."""
    if server is None:
        return False, "This session has no MCP server named kandev."
    try:
        with _connection(server) as send:
            send({"method": "notifications/initialized"})
            answer = json.loads(
                send({"id": 2, "method": "tools/call", "params": {"name": name, "arguments": arguments}})
            )
    except OSError as error:
        return False, f"The MCP server did not take the call: {error}"
    if "error" in answer:
        return False, answer["error"]["message"]
    result = answer["result"]
    return not result.get("isError"), "\n".join(block.get("text", "") for block in result["content"])


@contextmanager
def _connection(server: Json) -> Iterator[Callable[[Json], bytes]]:
    """Initialize the server, and yield a function that sends it a message and returns the answer."""
    with ExitStack() as stack:
        send = partial(_post, server)
        if "command" in server:
            env = os.environ | {variable["name"]: variable["value"] for variable in server["env"]}
            argv, pipe = [server["command"], *server["args"]], subprocess.PIPE
            send = partial(_write, stack.enter_context(subprocess.Popen(argv, env=env, stdin=pipe, stdout=pipe)))
        send({"id": 1, "method": "initialize", "params": HELLO})
        yield send


def _write(process: subprocess.Popen[bytes], message: Json) -> bytes:
    assert process.stdin and process.stdout
    process.stdin.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")
    process.stdin.flush()
    return process.stdout.readline() if "id" in message else b""


def _post(server: Json, message: Json) -> bytes:
    headers = {header["name"]: header["value"] for header in server["headers"]} | {
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
        "MCP-Protocol-Version": PROTOCOL,
    }
    request = Request(server["url"], json.dumps({"jsonrpc": "2.0"} | message).encode(), headers)
    # No proxy: the token is for Kandev alone.
    with build_opener(ProxyHandler({})).open(request, timeout=600) as response:
        return bytes(response.read())
