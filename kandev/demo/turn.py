"""What the demo agent can do in a turn."""

import os
import re
from collections.abc import Sequence
from uuid import uuid4

from kandev.demo.session import Session
from kandev.demo.tools import call_tool
from kandev.demo.wire import Json

PERMISSION_OPTIONS = [
    {"optionId": "always", "name": "Always allow", "kind": "allow_always"},
    {"optionId": "allow", "name": "Allow", "kind": "allow_once"},
    {"optionId": "reject", "name": "Refuse", "kind": "reject_once"},
]
CHUNK = re.compile(r"(?:\S+\s*){1,3}|\s+")


class Cancelled(Exception):
    """The client cancelled the turn."""


class Turn:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.fallback = ""  # the model that it reports having used, if that is not the session's
        self._pace = float(os.environ.get("DEMO_PACE", 1))

    def sleep(self, seconds: float) -> None:
        if self.session.cancelled.wait(seconds):
            raise Cancelled

    def pause(self, seconds: float) -> None:
        """Wait, only so that a person can follow along."""
        self.sleep(seconds * self._pace)

    def say(self, words: str) -> None:
        self._stream("agent_message_chunk", words)

    def think(self, words: str) -> None:
        self._stream("agent_thought_chunk", words)

    def chunk(self, words: str, message_id: str, kind: str = "agent_message_chunk") -> None:
        self.session.update(kind, content={"type": "text", "text": words}, messageId=message_id)

    def plan(self, steps: Sequence[str], *, done: int) -> None:
        statuses = ["completed"] * done + ["in_progress"] + ["pending"] * len(steps)
        entries = [
            {"content": step, "status": status, "priority": "medium"}
            for step, status in zip(steps, statuses, strict=False)
        ]
        self.session.update("plan", entries=entries)

    def write(self, name: str, content: str) -> bool:
        """Write a file, with permission where the mode needs it, and return whether that happened."""
        path = self.session.cwd / name
        old = path.read_text(errors="replace") if path.is_file() else None
        call_id = self._announce(
            title=f"Write {name}",
            kind="edit",
            rawInput={"path": name},
            locations=[{"path": str(path)}],
            content=[{"type": "diff", "path": str(path), "oldText": old, "newText": content}],
        )
        if self.session.mode == "ask" and not self._permitted(call_id):
            self._finish(call_id, False, "Permission was refused.")
            return False
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
        self._finish(call_id, True, "")
        return True

    def run(self, command: str) -> None:
        """Pretend to run a command. Nothing is run."""
        call_id = self._announce(title=command, kind="execute", rawInput={"command": command})
        if self.session.mode == "ask" and not self._permitted(call_id):
            self._finish(call_id, False, "Permission was refused.")
        else:
            self._finish(call_id, True, "The demo agent runs no commands, so this output is made up.")

    def read(self, name: str) -> None:
        """Pretend to read a file. This never asks for permission, so it must not show a real file."""
        locations = [{"path": str(self.session.cwd / name)}]
        call_id = self._announce(title=f"Read {name}", kind="read", rawInput={"path": name}, locations=locations)
        self._finish(call_id, True, "The demo agent reads no files, so this content is made up.")

    def tool(self, name: str, arguments: Json) -> tuple[bool, str]:
        call_id = self._announce(title=name, kind="other", rawInput=arguments)
        worked, output = call_tool(self.session.mcp_server, name, arguments)
        self._finish(call_id, worked, output)
        return worked, output

    def _stream(self, kind: str, words: str) -> None:
        message_id = uuid4().hex
        for piece in CHUNK.findall(words):
            self.chunk(piece, message_id, kind)
            self.pause(0.05)

    def _announce(self, **call: object) -> str:
        call_id = uuid4().hex
        self.session.update("tool_call", toolCallId=call_id, status="in_progress", **call)
        return call_id

    def _finish(self, call_id: str, worked: bool, output: str) -> None:
        content = {"content": [{"type": "content", "content": {"type": "text", "text": output}}]} if output else {}
        self.session.update(
            "tool_call_update", toolCallId=call_id, status="completed" if worked else "failed", **content
        )

    def _permitted(self, call_id: str) -> bool:
        params = {"sessionId": self.session.id, "toolCall": {"toolCallId": call_id}, "options": PERMISSION_OPTIONS}
        answer = self.session.wire.ask({"method": "session/request_permission", "params": params})
        if self.session.cancelled.is_set():
            raise Cancelled
        return answer.get("result", {}).get("outcome", {}).get("optionId") in ("allow", "always")
