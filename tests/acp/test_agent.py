import asyncio
import json

import pytest

from kandev.acp.errors import AgentError
from kandev.acp.events import Diff, Exited, Text, TurnResult, Usage
from tests.agents.launch.driving import alive


@pytest.fixture(autouse=True)
def started(demo):
    demo.start()


def frame(session="$SESSION", **update):
    return "@frame " + json.dumps({"method": "session/update", "params": {"sessionId": session, "update": update}})


def chunk(text, **more):
    return frame(sessionUpdate="agent_message_chunk", content={"type": "text", "text": text}, **more)


def cancel_when(demo, prompt, condition):
    async def turn():
        prompting = asyncio.create_task(demo.agent.prompt(prompt))
        await demo.until(condition)
        await demo.agent.cancel()
        return await asyncio.wait_for(prompting, 30)

    return demo.run(turn())


def test_every_event_arrives_in_order_before_the_turn_returns(demo):
    result = demo.prompt("@think hmm\n@stream 2000")
    assert result == TurnResult("end_turn", 1000, 100, ("demo-cheap",), ("demo-cheap",))
    assert (demo.of(Text)[0].kind, demo.of(Text)[0].text) == ("thought", "hmm")
    assert demo.said.split() == [str(number) for number in range(2000)]
    assert demo.events[-1] == Usage(1100, 200_000, 0.01)


@pytest.mark.parametrize(("answer", "status"), [("allow", "completed"), ("reject", "failed"), ("unoffered", "failed")])
def test_a_permission_request_has_the_announced_call_and_its_answer_decides(demo, answer, status):
    demo.answer = answer
    demo.prompt("@write a.txt hello")
    [request], [call] = demo.requests, demo.calls
    assert (request.call.key, request.call.title) == (call.key, "Write a.txt")
    assert request.call.diffs == call.diffs == (Diff(str(demo.folder / "a.txt"), None, "hello"),)
    assert call.status == status
    assert (demo.folder / "a.txt").exists() == (answer == "allow")


def test_cancel_ends_the_turn_and_the_next_one_works(demo):
    assert cancel_when(demo, "@say one\n@sleep 600\n@say never", lambda: demo.said).stop_reason == "cancelled"
    assert demo.prompt("@write a.txt x\n@say two").stop_reason == "end_turn"
    assert demo.said == "onetwo"
    assert (demo.folder / "a.txt").exists()


def test_cancel_withdraws_an_open_permission_request(demo):
    demo.answer = None
    assert cancel_when(demo, "@write a.txt x", lambda: demo.requests).stop_reason == "cancelled"
    assert not (demo.folder / "a.txt").exists()


def test_bad_frames_are_passed_over(demo):
    bad = [
        *("@raw not json", "@raw [1]", "@raw 7", '@raw {"id": 99, "result": 1}', '@frame {"method": "vendor/news"}'),
        '@frame {"method": "session/update", "params": 3}',
        frame(sessionUpdate=["x"]),
        chunk(5),
        chunk("for another session", session="other"),
    ]
    assert demo.prompt("\n".join([*bad, "@say fine"])).stop_reason == "end_turn"
    assert demo.said == "fine"


def test_an_unknown_request_is_answered_with_method_not_found(demo):
    demo.prompt('@frame {"id": 0, "method": "fs/read_text_file", "params": {}}')
    assert json.loads(demo.said)["error"]["code"] == -32601


def test_text_is_made_safe_to_store_and_may_be_huge(demo):
    demo.prompt(chunk("a\0b\ud800é😀") + "\n" + chunk("x" * 3_000_000))
    assert [event.text for event in demo.of(Text)] == ["ab\ufffdé😀", "x" * 3_000_000]


def test_an_error_fails_the_turn_and_not_the_agent(demo):
    with pytest.raises(AgentError, match=r"reported an error: Overloaded\. Retry") as raised:
        demo.prompt("@fail Overloaded")
    assert raised.value.code == "agent_error"
    assert demo.prompt("@say again").stop_reason == "end_turn"


def test_an_exit_is_noticed_though_a_grandchild_holds_the_pipe(demo):
    with pytest.raises(AgentError) as raised:
        demo.prompt("@child\n@exit 3")
    assert raised.value.code == "agent_exited"
    assert "exited with code 3" in raised.value.message
    assert raised.value.message.endswith("The script told the demo agent to exit.")
    assert demo.of(Exited) == [Exited(raised.value.message)]
    assert not alive(int(demo.said))


def test_close_ends_a_grandchild_that_ignores_sigterm_and_can_be_repeated(demo):
    demo.prompt("@child")
    assert alive(int(demo.said))
    demo.run(demo.agent.close())
    assert not alive(int(demo.said))
    demo.run(demo.agent.close())
    demo.run(demo.agent.cancel())
    assert demo.of(Exited) == []
    with pytest.raises(AgentError):
        demo.prompt("@say late")
