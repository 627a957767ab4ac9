import json
from dataclasses import asdict

from hypothesis import given
from hypothesis import strategies as st

from kandev.acp.calls import REMEMBERED_CALLS
from kandev.acp.capabilities import Capabilities, Choice
from kandev.acp.events import Diff, Plan, PlanEntry, TurnResult, Usage
from kandev.acp.translate import Translator, turn_result
from kandev.acp.values import clean


def call(translator, kind="tool_call_update", id="t1", **fields):
    return translator.events({"sessionUpdate": kind, "toolCallId": id, **fields})[0]


def test_an_update_gives_the_whole_call_and_blanks_nothing():
    translator = Translator()
    diff = {"type": "diff", "path": "a", "oldText": "", "newText": "b"}
    first = call(translator, title="Write", kind="tool_call", rawInput={"path": "a"}, content=[diff])
    last = call(translator, status="completed", title="", rawInput={}, rawOutput="Written")
    assert (last.key, last.title, last.input, last.output) == (first.key, "Write", {"path": "a"}, "Written")
    assert last.diffs == (Diff("a", "", "b"),)


def test_an_id_from_an_earlier_turn_is_a_new_call_only_when_it_starts_again():
    translator = Translator()
    old = call(translator, title="Old", status="in_progress")
    translator.calls.begin_turn()
    assert call(translator, status="completed").key == old.key
    asked = translator.permission({"toolCall": {"toolCallId": "t1"}})[0].call
    assert (asked.key != old.key, asked.title) == (True, "")
    assert call(translator, "tool_call").key == asked.key
    translator.calls.begin_turn()
    assert call(translator, "tool_call").key != asked.key


def test_old_calls_are_forgotten():
    translator = Translator()
    first = call(translator)
    for number in range(REMEMBERED_CALLS):
        call(translator, id=f"other{number}")
    assert call(translator).key != first.key


def test_a_plan():
    update = {"sessionUpdate": "plan", "entries": [{"content": "Read", "status": "completed"}]}
    assert Translator().events(update) == [Plan((PlanEntry("Read", "completed"),))]


def test_a_cost_that_is_missing_or_not_in_dollars_is_unknown():
    for cost in (None, {"amount": 5, "currency": "JPY"}, {"amount": -1, "currency": "USD"}):
        update = {"sessionUpdate": "usage_update", "used": 1, "size": 2, "cost": cost}
        assert Translator().events(update) == [Usage(1, 2, None)]


def test_config_options_may_be_grouped_and_win_over_the_models_list():
    groups = [{"group": "g", "options": [{"value": "a", "name": "A"}]}, {"group": "h", "options": [{"value": "b"}]}]
    capabilities = Capabilities().updated(
        {
            "models": {"currentModelId": "a[low]", "availableModels": [{"modelId": "a[low]"}]},
            "modes": {"currentModeId": "ask", "availableModes": [{"id": "ask"}]},
            "configOptions": [{"id": "llm", "category": "model", "currentValue": "a", "options": groups}],
        }
    )
    assert capabilities == Capabilities(
        (Choice("a", "A"), Choice("b", "b")), "a", (Choice("ask", "ask"),), "ask", model_option="llm"
    )


KEYS = [
    "content",
    "text",
    "type",
    "title",
    "status",
    "rawInput",
    "rawOutput",
    "locations",
    "path",
    "entries",
    "cost",
    "amount",
    "used",
    "toolCall",
    "options",
    "optionId",
    "configOptions",
    "id",
    "value",
    "currentValue",
    "models",
    "availableModels",
    "modelId",
    "usage",
    "inputTokens",
    "_meta",
    "quota",
    "model_usage",
    "model",
]
anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["diff", "model", "\0", "\ud800"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4),
    max_leaves=10,
)


@given(st.dictionaries(st.sampled_from(KEYS), anything, max_size=6))
def test_whatever_an_agent_sends_gives_values_that_can_be_stored(fields):
    fields = clean(fields)
    kinds = ("agent_message_chunk", "tool_call", "plan", "usage_update")
    results = [e for kind in kinds for e in Translator().events({"sessionUpdate": kind, "toolCallId": "t"} | fields)]
    results += [Translator().permission(fields)[0], turn_result(fields, ""), Capabilities().updated(fields)]
    stored = json.dumps([asdict(result) for result in results if result], allow_nan=False, ensure_ascii=False)
    assert b"\\u0000" not in stored.encode()


def test_opencodes_count_of_its_last_request_is_not_the_turns():
    result = {"stopReason": "end_turn", "usage": {"inputTokens": 1000, "outputTokens": 100}, "_meta": {}}
    assert turn_result(result, "OpenCode") == TurnResult("end_turn")
    assert turn_result(result, "Another") == TurnResult("end_turn", 1000, 100)


def test_cached_tokens_that_the_input_already_holds_are_not_added_again():
    gemini = {"inputTokens": 50_003, "cachedReadTokens": 50_000, "outputTokens": 7, "totalTokens": 50_010}
    codex = gemini | {"inputTokens": 3}
    assert [turn_result({"usage": usage}, "").input_tokens for usage in (gemini, codex)] == [50_003, 50_003]
