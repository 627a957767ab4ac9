"""What is written and remembered stays in step with what an agent's output finally holds."""

import asyncio
import json
import selectors
from collections import defaultdict

import pytest

from kandev.acp.calls import REMEMBERED_BYTES, Calls
from kandev.acp.frames import MAX_VALUES, Frames
from kandev.acp.translate import Translator, commands, turn_result
from kandev.acp.values import size_of
from kandev.executors.paths import on_this_machine
from kandev.runner.pacing import SHORT_TEXT
from kandev.runner.transcript import Transcript
from kandev.sessions.models import Session

UPDATES = 2000
LINE = "x" * 99 + "\n"


class SkippingSelector(selectors.SelectSelector):
    """Lets a loop's clock jump to its next timer."""

    now = 0.0

    def select(self, timeout=None):
        self.now += timeout or 0
        return super().select(0)


class SkippingLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        super().__init__(clock := SkippingSelector())
        self.time = lambda: clock.now


class Rows:
    """Takes a recorder's place. As in a database, each moment's change to a row rewrites all of it."""

    def __init__(self):
        self.rows, self.writes = defaultdict(dict), {}

    def put(self, entry, **fields):
        self.rows[entry] |= fields
        self.writes[entry, asyncio.get_running_loop().time()] = size_of(self.rows[entry])

    def append(self, entry, text):
        self.put(entry, text=self.rows[entry].get("text", "") + text)


def record(tmp_path, updates, seconds):
    async def run():
        transcript, translator = Transcript(Session(), rows), Translator()
        transcript.folder = on_this_machine(tmp_path)
        handlers = {"Text": transcript.text, "ToolCall": transcript.tool_call, "Plan": transcript.plan}
        for update in updates:
            for event in translator.events(update):
                handlers[type(event).__name__](event)
            await asyncio.sleep(seconds)
        await asyncio.sleep(60)

    rows = Rows()
    with asyncio.Runner(loop_factory=SkippingLoop) as runner:
        runner.run(run())
    return list(rows.rows.values()), list(rows.writes.values())


def call(**fields):
    return {"sessionUpdate": "tool_call_update", "toolCallId": "c", "status": "in_progress", **fields}


def words(kind, text, **fields):
    return {"sessionUpdate": kind, "content": {"type": "text", "text": text}, **fields}


def subagent_steps():
    yield call(rawInput={"prompt": LINE * UPDATES}, _meta={"claudeCode": {"toolName": "Agent"}})
    inside = {"claudeCode": {"parentToolUseId": "c"}}
    yield from (words("agent_message_chunk", "step", messageId=str(n), _meta=inside) for n in range(UPDATES))


GROWING = {
    "resent": lambda: (call(rawOutput=LINE * n) for n in range(1, UPDATES + 1)),
    "streamed": lambda: (call(_meta={"terminal_output": {"data": LINE}}) for _ in range(UPDATES)),
    "input": lambda: (call(rawInput={"content": LINE * n}) for n in range(1, UPDATES + 1)),
    "plan": lambda: (
        {"sessionUpdate": "plan", "entries": [{"content": LINE * 20}] * (n // 20)} for n in range(1, 2001)
    ),
    "subagent": subagent_steps,
}


@pytest.mark.parametrize("kind", GROWING)
def test_a_row_that_is_replaced_is_written_a_few_times_and_ends_whole(tmp_path, kind):
    rows, writes = record(tmp_path, GROWING[kind](), seconds=0.02)
    assert size_of(rows[0]) > len(LINE) * UPDATES
    assert sum(writes) < 30 * size_of(rows)
    if kind == "subagent":
        assert rows[0]["data"]["steps"] == UPDATES


@pytest.mark.parametrize("kind", ["agent_message_chunk", "agent_thought_chunk"])
def test_short_text_is_written_as_it_comes_and_long_text_less_often(tmp_path, kind):
    rows, writes = record(tmp_path, (words(kind, LINE) for _ in range(UPDATES)), seconds=0.02)
    assert "".join(row["text"] for row in rows) == LINE * UPDATES
    assert len([size for size in writes if size <= SHORT_TEXT]) >= SHORT_TEXT // len(LINE)
    assert sum(size for size in writes if size > SHORT_TEXT) < 30 * size_of(rows)


def test_large_calls_are_forgotten_but_the_one_that_runs_is_not():
    calls, output = Calls(), "x" * (REMEMBERED_BYTES // 4)
    keys = [
        calls.merge(
            call(toolCallId=str(n), rawOutput=output, status="completed" if n else "pending"), announced=True
        ).key
        for n in range(10)
    ]
    known = [calls.merge({"toolCallId": str(n)}, announced=False).key == key for n, key in enumerate(keys)]
    assert (known[0], known[1], known[-1]) == (True, False, True)


def test_names_and_lists_are_bounded():
    long, translator = "x" * 100_000, Translator()
    many = [{"content": long, "status": long, "name": long, "model": long, "optionId": "o", "kind": long}] * 1000
    todos, questions = {"todos": many}, {"options": many}
    kept = [
        translator.events({"sessionUpdate": "plan", "entries": many}),
        translator.cursor_events("cursor/update_todos", todos),
        translator.permission(questions)[0],
        commands({"availableCommands": many}),
        turn_result({"stopReason": long, "_meta": {"quota": {"model_usage": many}}}, ""),
    ]
    assert max(len(repr(one)) for one in kept) < 1_500_000


@pytest.mark.parametrize(
    ("value", "fits"), [([[]] * MAX_VALUES, False), ('\\",[{' * MAX_VALUES, True)], ids=["lists", "text"]
)
def test_a_frame_of_too_many_values_is_refused_before_it_is_parsed(value, fits):
    async def read():
        reader = asyncio.StreamReader()
        reader.feed_data(json.dumps({"params": value}).encode() + b"\n")
        frames = Frames(reader, None)
        return await frames.receive() is not None, not frames.overflow

    assert asyncio.run(read()) == (fits, fits)
