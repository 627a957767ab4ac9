import asyncio
import json
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kandev.acp.capabilities import Choice
from kandev.acp.events import Commands, PlanRequest, Question, QuestionRequest, Reply
from kandev.acp.translate import Translator
from kandev.agents.launch.start import launch
from tests.frames import DETAILS, frame

VALUES = st.none() | st.booleans() | st.integers() | st.text(max_size=3) | st.just({"custom": {}})
FIELDS = st.fixed_dictionaries({}, optional=dict.fromkeys([*DETAILS, "isBackground"], VALUES))
ASK = {"title": "Choose", "questions": [{"id": "q", "prompt": "Which?", "options": [{"id": "a", "label": "A"}]}]}


def merged(*updates):
    translator = Translator()
    return [translator.events({"sessionUpdate": "tool_call", "toolCallId": "t"} | one) for one in updates][-1][0]


@given(FIELDS, FIELDS, FIELDS, st.sampled_from(["completed", "failed"]))
def test_every_order_of_cursors_frames_gives_the_same_payload(given_input, details, output, status):
    call = {"sessionUpdate": "tool_call", "status": "pending", "rawInput": given_input | {"_toolName": "task"}}
    end = {"sessionUpdate": "tool_call_update", "status": status, "rawOutput": output}
    results = set()
    for order in permutations((call, details, end)):
        translator, events = Translator(), []
        translator.calls.begin_turn()
        for one in order:
            sent = one | {"toolCallId": "t"}
            events += translator.cursor_events("cursor/task", sent) if one is details else translator.events(sent)
        assert len({event.key for event in events}) == 1
        results.add((events[-1].status, events[-1].subagent))
    assert [(last, subagent.is_async) for last, subagent in results] == [
        (status, status == "completed" and output.get("isBackground") is True)
    ]


def test_a_command_named_task_is_no_subagent():
    assert merged({"title": "bash", "kind": "execute"}, {"title": "task"}).subagent is None


def test_codex_streams_a_commands_output():
    metas = ({"terminal_output": {"data": "a"}}, {"terminal_output_delta": {"data": "b"}})
    call = merged(*({"_meta": meta} for meta in (*metas, {"terminal_exit": {"exit_code": 2}})))
    assert call.output == "ab\n[Exit code 2]"


def start(demo, on_question):
    spec = demo.spec()
    hooks = {"on_event": demo.events.append, "on_permission": None, "on_spawn": demo.groups.append}
    demo.agents.append(demo.run(launch(spec, on_question=on_question, **hooks)).agent)


@pytest.mark.parametrize(
    ("method", "params", "asked", "reply", "outcome"),
    [
        (
            "cursor/ask_question",
            ASK,
            QuestionRequest("Choose", (Question("q", "Which?", (Choice("a", "A"),), False),)),
            Reply("answered", {"q": ("a",)}),
            {"outcome": "answered", "answers": [{"questionId": "q", "selectedOptionIds": ["a"]}]},
        ),
        (
            "cursor/create_plan",
            {"name": "N", "plan": "P"},
            PlanRequest("N", "", "P"),
            Reply("rejected"),
            {"outcome": "rejected"},
        ),
    ],
)
def test_cursors_requests_go_to_a_person(demo, method, params, asked, reply, outcome):
    async def answer(request):
        demo.requests.append(request)
        return reply

    start(demo, answer)
    demo.prompt(frame(method, params, id=0))
    assert (demo.requests, json.loads(demo.said)["result"]) == ([asked], {"outcome": outcome})


def test_cancelling_withdraws_a_question(demo):
    async def never(request):
        demo.requests.append(request)
        await asyncio.Future()

    async def ask_and_cancel():
        turn = asyncio.create_task(demo.agent.prompt(frame("cursor/ask_question", ASK, id=0)))
        await demo.until(lambda: demo.requests)
        await demo.agent.cancel()
        return await asyncio.wait_for(turn, 30)

    start(demo, never)
    assert demo.run(ask_and_cancel()).stop_reason == "cancelled"


def test_commands_come_before_the_first_prompt_and_images_reach_the_agent(demo):
    demo.start()
    assert [command.id for command in demo.of(Commands)[0].commands] == ["help", "status"]
    demo.run(demo.agent.prompt("/status", [("image/png", b"\x89PNG")] * 2))
    assert (demo.agent.takes_images, demo.said) == (True, "I got 2 images.I run on demo-cheap.")
