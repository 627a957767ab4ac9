"""Calls a tool of the MCP server that the session was given."""

import json
from urllib.request import ProxyHandler, Request, build_opener

from kandev.demo.wire import Json

PROTOCOL = "2025-06-18"


def call_tool(server: Json | None, name: str, arguments: Json) -> tuple[bool, str]:
    """Whether the call worked, and the text of its result."""
    if server is None:
        return False, "This session has no MCP server named kandev."
    hello = {"protocolVersion": PROTOCOL, "capabilities": {}, "clientInfo": {"name": "kandev-demo", "version": "1"}}
    try:
        _post(server, {"id": 1, "method": "initialize", "params": hello})
        _post(server, {"method": "notifications/initialized"})
        answer = json.loads(
            _post(server, {"id": 2, "method": "tools/call", "params": {"name": name, "arguments": arguments}})
        )
    except OSError as error:
        return False, f"The MCP server did not take the call: {error}"
    if "error" in answer:
        return False, answer["error"]["message"]
    result = answer["result"]
    return not result.get("isError"), "\n".join(block.get("text", "") for block in result["content"])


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
