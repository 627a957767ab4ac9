"""A tool call's id that comes again in a later turn."""

from itertools import permutations

import pytest

from kandev.acp.translate import Translator

TASK = {"sessionUpdate": "tool_call", "toolCallId": "t1", "status": "pending", "rawInput": {"_toolName": "task"}}
END = {"sessionUpdate": "tool_call_update", "toolCallId": "t1", "status": "completed"}
DETAILS = {"toolCallId": "t1", "model": "new"}


def turn(translator, *frames):
    """The last state of each call that the turn touched, by key."""
    translator.calls.begin_turn()
    events = []
    for frame in frames:
        events += (
            translator.events(frame) if "sessionUpdate" in frame else translator.cursor_events("cursor/task", frame)
        )
    return {call.key: call for call in [*events, *translator.calls.end_turn()]}


@pytest.mark.parametrize("frames", list(permutations([TASK, END | {"rawOutput": {"isBackground": True}}, DETAILS])))
def test_every_order_gives_one_new_card_and_leaves_the_old_one_alone(frames):
    translator = Translator()
    [old] = turn(translator, TASK, END)
    [new] = turn(translator, *frames).values()
    assert (new.key != old, new.status, new.subagent.model, new.subagent.is_async) == (True, "completed", "new", True)


def test_details_left_over_make_no_subagent_of_a_later_plain_call():
    translator = Translator()
    turn(translator, DETAILS)
    [call] = turn(translator, TASK | {"rawInput": {"command": "ls"}}).values()
    assert call.subagent is None


def test_a_request_for_something_else_takes_nothing_from_an_unfinished_call():
    translator = Translator()
    turn(translator, TASK | {"kind": "edit", "rawInput": {"path": "a"}})
    translator.calls.begin_turn()
    request, _ = translator.permission({"toolCall": {"toolCallId": "t1", "rawInput": {"command": "rm a"}}})
    assert (request.call.kind, request.call.input) == ("other", {"command": "rm a"})
