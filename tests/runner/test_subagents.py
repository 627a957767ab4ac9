import json
from itertools import permutations

import pytest

from kandev.acp.calls import HELD_DETAILS, REMEMBERED_CALLS
from tests.frames import DETAILS, chunk, claude, cursor_call, cursor_end, cursor_task, frame, update
from tests.harness import eventually, script

EMPTY = {"tool_call_id": "t1", "status": "completed", "duration_ms": None, "is_async": False} | dict.fromkeys(
    ("description", "prompt", "subagent_type", "model", "agent_id"), ""
)
FULL = EMPTY | {
    "description": "List the parsers",
    "prompt": "Find every parser in src/.",
    "model": "composer-2.5-fast",
    "agent_id": "a-7",
    "duration_ms": 41,
}


@pytest.fixture(scope="module")
def place(_owner_client):
    api, _ = _owner_client
    return api.workspace(), api.profile("Delegating", model="demo-cheap")


@pytest.fixture
def run(api, place):
    """Run the lines as the first turn of a task."""
    return lambda *lines: api.run(*place, *lines)


def go_on(api, task, *lines):
    api.post(f"/tasks/{task['id']}/messages", text=script(*lines))
    return api.wait(task)


def cards(api, task):
    return [message["subagent"] for message in api.messages(task, "subagent")]


def answers(api, task):
    return [json.loads(message["text"]) for message in api.messages(task, "agent")]


def test_a_call_and_its_details_give_one_payload_in_any_order(api, run):
    steps = (cursor_call, lambda id: cursor_task(id, **DETAILS), lambda id: cursor_end(id, isBackground=True))
    task = run(*(step(f"t{n}") for n, order in enumerate(permutations(steps)) for step in order))
    assert cards(api, task) == [FULL | {"tool_call_id": f"t{n}", "is_async": True} for n in range(6)]
    assert api.messages(task, "tool_call") == []


def test_late_details_enrich_the_card_and_leave_its_status_alone(api, run):
    failed = update("tool_call_update", toolCallId="t1", status="failed")
    flood = (update("tool_call", toolCallId=f"c{n}", status="completed") for n in range(REMEMBERED_CALLS + 1))
    task = run(cursor_call(), failed, *flood, cursor_task(**DETAILS, status="completed"))
    assert cards(api, task) == [FULL | {"status": "failed"}]


def test_details_come_as_a_request_or_a_notification_and_never_get_an_error(api, run):
    odd = (None, [], "words", {}, {"toolCallId": ["t1"]}, {"toolCallId": "t1", "durationMs": "long"})
    requests = (frame("cursor/task", params, id=n) for n, params in enumerate(odd))
    task = run(cursor_call(), *requests, cursor_task(**DETAILS), cursor_end())
    assert answers(api, task) == [{"jsonrpc": "2.0", "id": n, "result": {}} for n in range(len(odd))]
    assert cards(api, task) == [FULL]


def test_fields_of_the_wrong_type_stay_empty_and_the_parents_model_is_not_borrowed(api, run):
    wrong = {"agentId": 7, "description": [], "prompt": {}, "model": True, "durationMs": True}
    task = run(
        *(cursor_call(), cursor_task(**wrong, subagentType={"custom": "x"}), cursor_end()),
        *(cursor_call("t2"), cursor_task("t2", subagentType="explore"), cursor_end("t2")),
    )
    assert cards(api, task) == [EMPTY, EMPTY | {"tool_call_id": "t2", "subagent_type": "explore"}]


def test_a_later_empty_value_blanks_nothing(api, run):
    blank = cursor_task(agentId="", description=" ", prompt=None, model="", durationMs=0)
    task = run(cursor_call(), cursor_task(**DETAILS), cursor_end(isBackground=True), blank, cursor_end())
    assert cards(api, task) == [FULL | {"is_async": True}]


def test_details_without_a_call_make_no_card_and_only_so_many_are_held(api, run):
    task = run(*(cursor_task(f"t{n}", model="m") for n in range(HELD_DETAILS + 1)))
    assert [message["type"] for message in api.messages(task)] == ["user"]
    another_session = run(cursor_call("t1"))
    assert [card["model"] for card in cards(api, another_session)] == [""]
    go_on(api, task, cursor_call("t0"), cursor_call("t1"))
    assert [card["model"] for card in cards(api, task)] == ["", "m"]


def test_held_details_end_with_the_process(api, run):
    task = run(cursor_task(**DETAILS), "@exit 1")
    go_on(api, task, cursor_call(), cursor_end())
    assert cards(api, task) == [EMPTY]


def test_an_id_that_repeats_in_a_later_turn_is_a_new_card(api, run):
    task = run(cursor_call(), cursor_task(**DETAILS), cursor_end(isBackground=True))
    go_on(api, task, cursor_task(model="second"), cursor_call(), cursor_end())
    assert cards(api, task) == [FULL | {"is_async": True}, EMPTY | {"model": "second"}]


def test_details_for_an_earlier_turn_reach_its_card_when_this_turn_ends(api, run):
    task = run(cursor_call(), cursor_end())
    go_on(api, task, cursor_task(**DETAILS), "@run wait")
    assert cards(api, task) == [EMPTY]
    api.post(f"/messages/{api.messages(task, 'permission')[0]['id']}/answer", allow=True)
    api.wait(task, "idle")
    assert cards(api, task) == [FULL]


def test_only_a_true_flag_at_completion_means_background(api, run):
    early = update("tool_call_update", toolCallId="t0", status="in_progress", rawOutput={"isBackground": True})
    lines = [cursor_call("t0"), early, cursor_task("t0", model="background", isBackground=True), cursor_end("t0")]
    for n, flag in enumerate((False, None, "true", 1, True), start=1):
        lines += [cursor_call(f"t{n}"), cursor_end(f"t{n}", isBackground=flag)]
    assert [card["is_async"] for card in cards(api, run(*lines))] == [False] * 5 + [True]


def test_an_unknown_request_is_refused_and_an_unknown_notification_is_ignored(api, run):
    task = run(frame("cursor/other", {}), frame("cursor/other", {}, id=0), frame("_cursor/task", {}, id=1))
    assert [answer["error"]["code"] for answer in answers(api, task)] == [-32601, -32601]
    assert task["state"] == "idle"


def test_todos_are_the_plan(api, run):
    todos = [{"id": "1", "content": "Read", "status": "in_progress"}, {"id": "2", "content": "Write"}]
    merge = {"merge": True, "todos": [{"id": "1", "status": "completed"}]}
    task = run(frame("cursor/update_todos", {"todos": todos}), frame("cursor/update_todos", merge, id=0))
    go_on(api, task, frame("cursor/update_todos", {"todos": [{"id": "3", "content": "Test"}]}))
    lists = [plan["data"]["entries"] for plan in api.messages(task, "plan")]
    plans = [[(entry["content"], entry["status"]) for entry in entries] for entries in lists]
    assert plans == [[("Read", "completed"), ("Write", "pending")], [("Test", "pending")]]
    assert answers(api, task)[0]["result"] == {}


def test_a_subagents_calls_and_words_nest_under_its_card(api, run):
    inside = claude(parentToolUseId="t1")
    task = run(
        update("tool_call", toolCallId="t1", **claude(toolName="Agent")),
        *(chunk("Parent "), chunk("Child ", **inside), chunk("speaks"), chunk("too", **inside)),
        update("tool_call", toolCallId="c1", title="Read a", **inside),
        update("tool_call_update", toolCallId="c1", status="completed"),
        update("plan", entries=[{"content": "The child's"}], **inside),
    )
    _, card, *rest = api.messages(task)
    key = card["data"]["key"]
    assert [(m["text"], m["thread"]) for m in rest] == [("Parent speaks", ""), ("Child too", key), ("Read a", key)]
    assert card["data"]["steps"] == 2


def test_a_request_from_a_child_session_reaches_the_user_and_a_stop_cancels_the_card(api, run):
    options = [{"optionId": "yes", "kind": "allow_once"}]
    asking = {"sessionId": "a-7", "toolCall": {"toolCallId": "t1", "title": "rm a"}, "options": options}
    task = run(cursor_call(), cursor_task(**DETAILS), frame("session/request_permission", asking, id=0))
    assert (task["state"], api.messages(task, "permission")[0]["text"]) == ("needs_input", "rm a")
    assert api.messages(task, "tool_call")[0]["thread"] == api.messages(task, "subagent")[0]["data"]["key"]
    api.post(f"/tasks/{task['id']}/stop")
    assert cards(api, task) == [FULL | {"status": "cancelled"}]


def test_a_background_subagent_can_ask_after_the_turn(api, run):
    call = {"toolCallId": "c1", "title": "rm a"} | claude(parentToolUseId="t1")
    params = {"toolCall": call, "options": [{"optionId": "yes", "kind": "allow_once"}]}
    asking = {"jsonrpc": "2.0", "id": "late", "method": "session/request_permission", "params": params}
    # The prompt is one of the first requests. Answering them all ends the turn while the script goes on.
    ended = (f"@frame {json.dumps({'id': n, 'result': {'stopReason': 'end_turn'}})}" for n in range(5))
    task = run(*ended, f"@raw {json.dumps(asking)}")
    request = eventually(lambda: api.messages(task, "permission"))[0]
    api.wait(task, "needs_input")
    api.post(f"/messages/{request['id']}/answer", allow=True)
    api.wait(task, "idle")
    assert len(cards(api, task)) == 1
