"""An MCP server on stdio that forwards to Kandev's own, for agents that cannot use MCP over HTTP.

It runs as a script, and imports only the standard library so that it starts quickly.
"""

import json
import os
import sys
import threading
from http.client import HTTPConnection, HTTPException
from typing import Any
from urllib.parse import quote, urlsplit

URL_VARIABLE, TOKEN_VARIABLE = "KANDEV_MCP_URL", "KANDEV_MCP_TOKEN"
VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
PARSE_ERROR, INTERNAL_ERROR = -32700, -32603

Json = dict[str, Any]


class Forwarder:
    def __init__(self, url: str, token: str) -> None:
        self._url, self._token = urlsplit(url), token
        self._version = ""
        self._output = threading.Lock()

    def serve(self) -> None:
        # Each message has a thread, so that a slow tool delays no other call.
        for line in filter(bytes.strip, sys.stdin.buffer):
            threading.Thread(target=self._forward, args=[line]).start()

    def _forward(self, line: bytes) -> None:
        try:
            message = _object(json.loads(line))
        except (ValueError, RecursionError):
            self._write({"id": None, "error": {"code": PARSE_ERROR, "message": "That line is not JSON."}})
            return
        try:
            answer = _object(json.loads(self._post(message, line) or "{}"))
        except (OSError, HTTPException, ValueError) as error:
            answer = {"error": f"Kandev did not answer ({error})."}
        if "id" not in message or "method" not in message:
            return
        if "jsonrpc" not in answer:  # refused before it reached the MCP server, as for a token that has expired
            answer = {"error": {"code": INTERNAL_ERROR, "message": str(answer.get("error", "Kandev did not answer."))}}
        if message["method"] == "initialize":
            self._version = _object(answer.get("result")).get("protocolVersion", "")
        self._write(answer | {"id": message["id"]})

    def _post(self, message: Json, body: bytes) -> bytes:
        params = _object(message.get("params"))
        # Over HTTP, the protocol repeats these fields of the message as headers.
        repeated = {
            "MCP-Protocol-Version": _object(params.get("_meta")).get(VERSION_KEY) or self._version,
            "Mcp-Method": message.get("method"),
            "Mcp-Name": params.get("name"),
        }
        headers = {name: quote(str(value)) for name, value in repeated.items() if value} | {
            "Authorization": f"Bearer {self._token}",
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
        }
        connection = HTTPConnection(self._url.netloc)  # which uses no proxy
        try:
            connection.request("POST", self._url.path, body, headers)
            return connection.getresponse().read()
        finally:
            connection.close()

    def _write(self, message: Json) -> None:
        with self._output:
            print(json.dumps({"jsonrpc": "2.0"} | message), flush=True)


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


if __name__ == "__main__":
    Forwarder(os.environ[URL_VARIABLE], os.environ[TOKEN_VARIABLE]).serve()
