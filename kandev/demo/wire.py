"""JSON-RPC, one message a line, on the standard streams."""

import itertools
import json
import sys
import threading
from queue import SimpleQueue
from typing import Any

Json = dict[str, Any]


class RpcError(Exception):
    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


class Wire:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._ids = itertools.count()
        self._waiting: dict[object, SimpleQueue[Json]] = {}

    def write(self, line: str) -> None:
        with self._lock:
            sys.stdout.buffer.write(f"{line}\n".encode())
            sys.stdout.buffer.flush()

    def send(self, frame: Json) -> None:
        self.write(json.dumps({"jsonrpc": "2.0"} | frame))

    def ask(self, frame: Json) -> Json:
        """Send a request and wait for the frame that answers it."""
        frame = {"id": f"demo-{next(self._ids)}"} | frame
        answer = self._waiting[frame["id"]] = SimpleQueue()
        self.send(frame)
        return answer.get()

    def deliver(self, answer: Json) -> None:
        if waiting := self._waiting.pop(answer.get("id"), None):
            waiting.put(answer)
