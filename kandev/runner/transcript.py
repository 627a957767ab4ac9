"""Turns what an agent reports into messages."""

import json
import re
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any

from kandev.acp.events import Image, Plan, Text, ToolCall
from kandev.acp.recent import remember
from kandev.acp.values import clean, fields, text
from kandev.executors.paths import ExecutorPath
from kandev.runner.images import Images
from kandev.runner.pacing import Pace, Pacer, text_pause
from kandev.runner.recorder import Entry, Recorder
from kandev.sessions.models import MessageType, Session

# Each chunk rewrites its message's row and has it drawn again, so an endless answer is split.
MAX_MESSAGE = 64_000
MAX_TITLE = 2000
MAX_PATH = 4096
RESOLVED_PATHS = 1000
COMPARED_WORDS = 2000
SHOWN_TITLE = 200
REMEMBERED_CALLS = 2000
FILE_VERBS = {"read": "Read", "edit": "Edit", "delete": "Delete", "move": "Move"}
CREATING_TOOL = "create_task_kandev"
TASK_ID = re.compile(r"[\w-]{1,64}")


def within(folder: ExecutorPath, call: ToolCall) -> ToolCall:
    """Return the call with paths in the task's folder made relative, and other paths fully resolved."""
    named = {*(diff.path for diff in call.diffs), *call.locations, call.title if call.kind in FILE_VERBS else ""}
    paths = [path for path in named if path and not path.startswith("~") and len(path) <= MAX_PATH]
    paths, unresolved = paths[:RESOLVED_PATHS], set(paths[RESOLVED_PATHS:])
    real_paths = dict(zip(paths, folder.real_paths(paths), strict=True)) if paths else {}

    def short(path: str) -> str:
        if path in unresolved:  # it may lead out of the folder, so it must not pass for a path within
            return str(folder.path / path)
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
    locations = [path[:MAX_PATH] for path in call.locations[:20]]
    return {"key": call.key, "tool_call_id": call.id[:MAX_TITLE], "kind": call.kind, "locations": locations}


def _created_task(call: ToolCall) -> dict[str, str] | None:
    """Return the task that a `create_task_kandev` call created. Each agent decorates the tool's name differently."""
    if (
        call.kind == "other"
        and CREATING_TOOL in call.title
        and call.status == "completed"
        and len(call.output) <= MAX_MESSAGE
    ):
        with suppress(ValueError, RecursionError):
            task = fields(json.loads(call.output))
            if TASK_ID.fullmatch(text(task.get("id"))) and text(task.get("title")):
                return {"id": task["id"], "title": clean(task["title"])[:SHOWN_TITLE]}
    return None


@dataclass
class _Speech:
    of: tuple[str, str]
    entry: Entry
    pace: Pace = field(default_factory=lambda: Pace(text_pause))
    unwritten: list[str] = field(default_factory=list)


@dataclass
class _Call:
    entry: Entry
    pace: Pace = field(default_factory=Pace)
    unwritten: ToolCall | None = None
    status: str = ""
    finished: bool = False
    thread: str = ""
    card: dict[str, Any] = field(default_factory=dict)  # a subagent's data
    steps: int = 0
    images: dict[bytes, str] = field(default_factory=dict)  # attachment ids, by the digest of their content


class Transcript:
    def __init__(self, session: Session, recorder: Recorder) -> None:
        self.folder: ExecutorPath  # set before the agent starts
        self._session = session
        self._recorder = recorder
        self._pacer = Pacer()
        self._images = Images(session, recorder)
        self._speeches: dict[str, _Speech] = {}  # by thread, since subagents speak at the same time as their parent
        self._calls: dict[str, _Call] = {}
        self._cards: dict[str, _Call] = {}
        self._plan: tuple[Entry, Pace] | None = None
        self._last_words = ""

    def new_turn(self) -> None:
        self._speeches.clear()
        self._images.new_turn()
        self._plan, self._last_words = None, ""

    def pause(self) -> None:
        """Write all that is waiting, and end the current message, so that further text starts a new one."""
        self._pacer.flush()
        self._speeches.pop("", None)

    def ends_with(self, words: str) -> bool:
        """Whether the agent's answer in this turn ends with these words."""
        return self._last_words.rstrip().endswith(words.strip()[-COMPARED_WORDS // 2 :])

    def text(self, chunk: Text) -> None:
        of = (chunk.kind, chunk.message_id)
        for start in range(0, len(chunk.text), MAX_MESSAGE):
            piece = chunk.text[start : start + MAX_MESSAGE]
            speech = self._speeches.get(chunk.thread)
            if speech is None or speech.of != of or speech.pace.size >= MAX_MESSAGE:
                if not piece.strip():
                    continue
                speech = _Speech(of, self._new(chunk.kind, chunk.thread))
                self._speeches[chunk.thread] = speech
            speech.pace.size += len(piece)
            speech.unwritten.append(piece)
            self._pacer.write(speech.pace, partial(self._write_speech, speech))
        if chunk.kind == "agent" and not chunk.thread:
            self._last_words = (self._last_words + chunk.text)[-COMPARED_WORDS:]
        self._touch(chunk.thread)

    def image(self, image: Image) -> None:
        """Add an image as a message of its own, so that it keeps its place in the text."""
        if not self._images.exhausted:
            data = self._images.data([image.content], {})
            self._recorder.put(self._new(MessageType.AGENT, image.thread), data=data)
            self._touch(image.thread)

    def tool_call(self, call: ToolCall) -> None:
        known = self._cards.get(call.key) or self._calls.pop(call.key, None)
        known = known or _Call(self._new(MessageType.TOOL_CALL, call.thread), thread=call.thread)
        became_card = bool(call.subagent) and not known.card
        remember(self._cards if call.subagent else self._calls, call.key, known, limit=REMEMBERED_CALLS)
        if call.thread != known.thread:
            known.thread = call.thread
            self._nest(known.entry, call.thread)
        if call.status != known.status:  # else late details would revive a call that was cancelled with its turn
            known.status = call.status
            self._recorder.put(known.entry, status=call.status)
        just_finished, known.finished = call.finished and not known.finished, call.finished or known.finished
        known.unwritten, known.pace.size = call, call.size
        self._pacer.write(known.pace, partial(self._write_call, known), now=just_finished or became_card)
        self._touch(call.thread)

    def plan(self, plan: Plan) -> None:
        entry, pace = self._plan = self._plan or (self._new(MessageType.PLAN), Pace())
        text = "\n".join(entry.content for entry in plan.entries)
        data = {"entries": [{"content": entry.content, "status": entry.status} for entry in plan.entries]}
        pace.size = 2 * len(text)
        self._pacer.write(pace, partial(self._recorder.put, entry, text=text, data=data))

    def _write_speech(self, speech: _Speech) -> None:
        self._recorder.append(speech.entry, "".join(speech.unwritten))
        speech.unwritten.clear()

    def _write_call(self, known: _Call) -> None:
        if known.unwritten:
            call, known.unwritten = within(self.folder, known.unwritten), None
            title, data = call.title, call_summary(call) | self._images.data(call.images, known.images)
            if created := _created_task(call):
                data |= {"created": created}
            if call.subagent:
                payload = {"tool_call_id": call.id, "status": call.status} | asdict(call.subagent)
                title = call.subagent.description or title
                known.card = data | {"subagent": payload, "has_result": bool(call.output)}
            self._recorder.put(known.entry, text=title[:MAX_TITLE], data=data, detail=call_detail(call))
        if known.card:
            self._recorder.put(known.entry, type=MessageType.SUBAGENT, data=known.card | {"steps": known.steps})

    def _new(self, type: str, thread: str = "") -> Entry:
        self._speeches.pop(thread, None)
        entry = Entry(self._session, type)
        self._nest(entry, thread)
        return entry

    def _nest(self, entry: Entry, thread: str) -> None:
        if parent := self._cards.get(thread):
            parent.steps += 1
            self._recorder.put(entry, thread=thread)

    def _touch(self, thread: str) -> None:
        """Write the enclosing subagent cards again, so that a page reloads their steps."""
        while parent := self._cards.get(thread):
            self._pacer.write(parent.pace, partial(self._write_call, parent))
            thread = parent.thread
