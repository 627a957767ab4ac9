"""Turns what an agent reports into messages."""

import json
import re
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from kandev.acp.events import Plan, Text, ToolCall
from kandev.acp.recent import remember
from kandev.acp.values import clean, fields, text
from kandev.executors.paths import ExecutorPath
from kandev.runner.recorder import Entry, Recorder
from kandev.sessions.models import MessageType, Session

# Each chunk rewrites its message's row and has it drawn again, so an endless answer is split.
MAX_MESSAGE = 64_000
MAX_TITLE = 2000
MAX_PATH = 4096
SHOWN_TITLE = 200
REMEMBERED_CALLS = 2000
FILE_VERBS = {"read": "Read", "edit": "Edit", "delete": "Delete", "move": "Move"}
CREATING_TOOL = "create_task_kandev"
TASK_ID = re.compile(r"[\w-]{1,64}")


def within(folder: ExecutorPath, call: ToolCall) -> ToolCall:
    """Return the call with paths in the task's folder made relative, and other paths fully resolved."""
    named = {*(diff.path for diff in call.diffs), *call.locations, call.title if call.kind in FILE_VERBS else ""}
    paths = [path for path in named if path and not path.startswith("~") and len(path) <= MAX_PATH]
    real_paths = dict(zip(paths, folder.real_paths(paths), strict=True)) if paths else {}

    def short(path: str) -> str:
        if (real := real_paths.get(path)) is None:
            return path
        return str(real.relative_to(folder.path) if real.is_relative_to(folder.path) else real)

    diffs = tuple(replace(diff, path=short(diff.path)) for diff in call.diffs)
    locations = tuple(map(short, call.locations))
    title = call.title.removeprefix(f"{folder}/")
    if call.kind in FILE_VERBS and (path := short(call.title)) in locations:  # OpenCode names only the file
        title = f"{FILE_VERBS[call.kind]} {path}"
    usual = ("execute", "cwd", str(folder))
    given = {key: value for key, value in call.input.items() if (call.kind, key, value) != usual}
    return replace(call, title=title, input=given, diffs=diffs, locations=locations)


def call_detail(call: ToolCall) -> dict[str, Any]:
    if call.plan:
        return {"plan": call.plan}
    detail = {"input": call.input, "output": call.output, "diffs": [asdict(diff) for diff in call.diffs]}
    # Some agents give a call's arguments only in its title.
    return detail | {"title": call.title} if len(call.title) > SHOWN_TITLE else detail


def call_summary(call: ToolCall) -> dict[str, Any]:
    return {"key": call.key, "tool_call_id": call.id, "kind": call.kind, "locations": list(call.locations[:20])}


def _created_task(call: ToolCall) -> dict[str, str] | None:
    """Return the task that a `create_task_kandev` call created. Each agent decorates the tool's name differently."""
    if call.kind == "other" and CREATING_TOOL in call.title and call.status == "completed":
        with suppress(ValueError, RecursionError):
            task = fields(json.loads(call.output))
            if TASK_ID.fullmatch(text(task.get("id"))) and text(task.get("title")):
                return {"id": task["id"], "title": clean(task["title"])[:SHOWN_TITLE]}
    return None


@dataclass
class _Speech:
    of: tuple[str, str]
    entry: Entry
    length: int = 0


@dataclass
class _Call:
    entry: Entry
    status: str = ""
    thread: str = ""
    card: dict[str, Any] = field(default_factory=dict)  # a subagent's data


class Transcript:
    def __init__(self, session: Session, recorder: Recorder) -> None:
        self._session = session
        self._recorder = recorder
        self._speeches: dict[str, _Speech] = {}  # by thread, since subagents speak at the same time as their parent
        self._calls: dict[str, _Call] = {}
        self._cards: dict[str, _Call] = {}
        self._plan: Entry | None = None

    def new_turn(self) -> None:
        self._speeches.clear()
        self._plan = None

    def pause(self) -> None:
        """End the current message, so that further text starts a new one."""
        self._speeches.pop("", None)

    def text(self, chunk: Text) -> None:
        of = (chunk.kind, chunk.message_id)
        for start in range(0, len(chunk.text), MAX_MESSAGE):
            piece = chunk.text[start : start + MAX_MESSAGE]
            speech = self._speeches.get(chunk.thread)
            if speech is None or speech.of != of or speech.length >= MAX_MESSAGE:
                if not piece.strip():
                    continue
                speech = _Speech(of, self._new(chunk.kind, chunk.thread))
                self._speeches[chunk.thread] = speech
            speech.length += len(piece)
            self._recorder.append(speech.entry, piece)
        self._touch(chunk.thread)

    def tool_call(self, call: ToolCall) -> None:
        known = self._cards.get(call.key) or self._calls.pop(call.key, None)
        known = known or _Call(self._new(MessageType.TOOL_CALL, call.thread), thread=call.thread)
        remember(self._cards if call.subagent else self._calls, call.key, known, limit=REMEMBERED_CALLS)
        if call.thread != known.thread:
            known.thread = call.thread
            self._nest(known.entry, call.thread)
        if call.status != known.status:  # else late details would revive a call that was cancelled with its turn
            known.status = call.status
            self._recorder.put(known.entry, status=call.status)
        title, data = call.title, call_summary(call)
        if created := _created_task(call):
            data |= {"created": created}
        if call.subagent:
            payload = {"tool_call_id": call.id, "status": call.status} | asdict(call.subagent)
            data |= {"subagent": payload, "has_result": bool(call.output), "steps": known.card.get("steps", 0)}
            title, known.card = call.subagent.description or title, data
            self._recorder.put(known.entry, type=MessageType.SUBAGENT)
        self._recorder.put(known.entry, text=title[:MAX_TITLE], data=data, detail=call_detail(call))
        self._touch(call.thread)

    def plan(self, plan: Plan) -> None:
        self._plan = self._plan or self._new(MessageType.PLAN)
        text = "\n".join(entry.content for entry in plan.entries)
        self._recorder.put(self._plan, text=text, data={"entries": [asdict(entry) for entry in plan.entries]})

    def _new(self, type: str, thread: str = "") -> Entry:
        self._speeches.pop(thread, None)
        entry = Entry(self._session, type)
        self._nest(entry, thread)
        return entry

    def _nest(self, entry: Entry, thread: str) -> None:
        if parent := self._cards.get(thread):
            parent.card = parent.card | {"steps": parent.card["steps"] + 1}
            self._recorder.put(parent.entry, data=parent.card)
            self._recorder.put(entry, thread=thread)

    def _touch(self, thread: str) -> None:
        """Give the enclosing subagent cards a new revision, so that a page reloads their steps."""
        while parent := self._cards.get(thread):
            self._recorder.put(parent.entry, type=MessageType.SUBAGENT)
            thread = parent.thread
