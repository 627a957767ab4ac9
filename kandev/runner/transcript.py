"""Turns what an agent reports into messages."""

from dataclasses import asdict, replace
from typing import Any

from kandev.acp.events import Plan, Text, ToolCall
from kandev.conversations.models import MessageType, Session
from kandev.runner.recorder import Entry, Recorder

# Each chunk rewrites its message's row and has it drawn again, so an endless answer is split.
MAX_MESSAGE = 64_000
REMEMBERED_CALLS = 2000


def within(folder: str, call: ToolCall) -> ToolCall:
    """The call with short names for the files in the task's folder. A path that leaves it stays whole."""

    def short(path: str) -> str:
        if path.rstrip("/") == folder:
            return "."
        return path if "/../" in path else path.removeprefix(f"{folder}/")

    diffs = tuple(replace(diff, path=short(diff.path)) for diff in call.diffs)
    return replace(call, title=short(call.title), diffs=diffs, locations=tuple(map(short, call.locations)))


def call_detail(call: ToolCall) -> dict[str, Any]:
    return {"input": call.input, "output": call.output, "diffs": [asdict(diff) for diff in call.diffs]}


def call_summary(call: ToolCall) -> dict[str, Any]:
    return {"key": call.key, "tool_call_id": call.id, "kind": call.kind, "locations": list(call.locations[:20])}


class Transcript:
    def __init__(self, session: Session, recorder: Recorder) -> None:
        self._session = session
        self._recorder = recorder
        self._speech: tuple[tuple[str, str], Entry] | None = None
        self._spoken = 0
        self._calls: dict[object, Entry] = {}
        self._plan: Entry | None = None

    def new_turn(self) -> None:
        self._speech = self._plan = None

    def pause(self) -> None:
        """Something else comes between: further text is a new message."""
        self._speech = None

    def text(self, chunk: Text) -> None:
        key = (chunk.kind, chunk.message_id)
        if self._speech is None or self._speech[0] != key or self._spoken > MAX_MESSAGE:
            if not chunk.text.strip():
                return
            self._speech, self._spoken = (key, Entry(self._session, chunk.kind)), 0
        self._spoken += len(chunk.text)
        self._recorder.append(self._speech[1], chunk.text)

    def tool_call(self, call: ToolCall) -> None:
        if call.key not in self._calls:
            self._calls[call.key] = self._new(MessageType.TOOL_CALL)
            if len(self._calls) > REMEMBERED_CALLS:
                del self._calls[next(iter(self._calls))]
        self._recorder.put(
            self._calls[call.key],
            text=call.title,
            status=call.status[:32],
            data=call_summary(call),
            detail=call_detail(call),
        )

    def plan(self, plan: Plan) -> None:
        self._plan = self._plan or self._new(MessageType.PLAN)
        text = "\n".join(entry.content for entry in plan.entries)
        self._recorder.put(self._plan, text=text, data={"entries": [asdict(entry) for entry in plan.entries]})

    def _new(self, type: str) -> Entry:
        self.pause()
        return Entry(self._session, type)
