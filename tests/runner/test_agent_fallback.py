"""A turn that ran on another model than the one that was set."""

from datetime import UTC, datetime

import pytest

from kandev.acp.capabilities import Choice
from kandev.acp.dialects import gemini
from kandev.acp.translate import turn_result
from kandev.agents.launch.model_names import is_same_model
from tests.frames import update
from tests.harness import eventually

OFFERED = [
    Choice("default", "Default", "Opus"),
    Choice("opus", "Opus 5.5"),
    Choice("haiku", "glm-4.6"),
    Choice("claude-opus-4-1", "Opus"),
]
ARN = "arn:aws:bedrock:us-east-1:123456789012"
ON_CHEAP = update("usage_update", used=1, size=9, _meta={"_claude/model": "demo-cheap"})


@pytest.mark.parametrize(
    ("chosen", "used", "same"),
    [
        ("opus", "claude-opus-5-5", True),
        ("opus[1m]", "us.anthropic.claude-opus-5-5-20260101-v1:0", True),
        ("opus", "claude-sonnet-5-5", False),
        ("opus", "scripted-cheap", False),
        ("haiku", "glm-4.6", True),
        ("default", "claude-opus-5-5", True),
        ("default", "claude-sonnet-5-5", False),
        ("claude-sonnet-4-5", "claude-sonnet-4-5-20250929", True),
        ("claude-sonnet-4-0", "claude-sonnet-4-20250514", True),
        ("claude-sonnet-4-0", "claude-sonnet-4-5-20250929", False),
        ("claude-3-7-sonnet-latest", "claude-3-7-sonnet-20250219", True),
        ("claude-3-5-sonnet-20240620", "claude-3-5-sonnet-20241022", False),
        ("claude-3-5-sonnet-v2@20241022", "claude-3-5-sonnet-20241022", True),
        ("us.anthropic.claude-opus-5-5-v1[1m]", "claude-opus-5-5-20260101", True),
        ("global.anthropic.claude-opus-5-5-v1", "us.anthropic.claude-opus-5-5-v1", True),
        (f"{ARN}:application-inference-profile/a1b2c3", "claude-opus-5-5", True),
        (f"{ARN}:inference-profile/us.anthropic.claude-opus-5-5-v1", "claude-sonnet-5-5", False),
        ("claude-opus-4-1", "claude-opus-5-5", False),
        ("deepseek-v3", "deepseek-v2", False),
        ("claude-opus-5", "claude-opus-5-5", False),
        ("gemini-2.5-flash", "gemini-2.5-flash-lite", False),
        ("gemini-3.1-pro-preview", "gemini-3.1-pro-preview-customtools", True),
        ("auto-gemini-3", "gemini-3-flash-preview", True),
        ("openai/gpt-5[high]", "gpt-5", True),
        ("gpt-5", "gpt-5-mini", False),
        ("", "anything", True),
    ],
)
def test_other_names_of_a_model_are_no_fallback(chosen, used, same):
    assert is_same_model(chosen, used, OFFERED) is same


def turns(api, task):
    listed = api.get(f"/tasks/{task['id']}/turns")["turns"]
    return [(turn["effective_model"], turn["model_outcome"]) for turn in listed]


def send(api, task, text):
    api.post(f"/tasks/{task['id']}/messages", text=text)
    api.wait(task)


def test_turns_on_another_model_are_marked_once_and_later_ones_are_not(api):
    task = api.run(api.workspace(), api.profile("Falls back", model="demo-costly"), "@fallback demo-cheap")
    [session] = api.sessions(task)
    assert (session["effective_model"], session["model_outcome"]) == ("demo-cheap", "fallback")

    # Claude Code lists the chosen model too, since that wrote the title.
    send(api, task, ON_CHEAP)
    send(api, task, "@say back")

    assert turns(api, task) == [("demo-cheap", "fallback")] * 2 + [("demo-costly", "as_requested")]
    [warning] = api.messages(task, "warning")
    assert warning["data"] == warning["data"] | {"requested": "demo-costly", "used": "demo-cheap"}
    assert "The profile does not allow that" in warning["text"]

    rerouted = {"type": "text", "text": "Model rerouted from demo-costly to safer (highRisk).\n\n"}
    send(api, task, update("agent_thought_chunk", content=rerouted))
    assert (turns(api, task)[-1], len(api.messages(task, "warning"))) == (("safer", "fallback"), 2)


def test_a_change_that_the_agent_reported_is_not_judged_again_by_what_the_turn_used(api):
    profile = api.profile("Reports its change", model="demo-costly", auto_fallback=True)
    task = api.run(api.workspace(), profile, "@switch demo-cheap", "@fallback demo-costly")
    assert (turns(api, task), len(api.messages(task, "warning"))) == ([("demo-cheap", "auto_fallback")], 1)


def test_a_utility_call_on_another_model_is_marked(api):
    profile = api.profile("Utility falls back", model="demo-costly", auto_fallback=True)
    api.patch("/user/settings", default_utility_agent_profile_id=profile["id"])
    script = "\n@fallback demo-cheap\n@say Done"
    call = api.post("/utility/execute", utility_agent_id="builtin-commit-message", git_diff=script)

    assert (call["response"], call["model"], call["model_outcome"]) == ("Done", "demo-cheap", "auto_fallback")
    assert "The whole turn ran on “demo-cheap”" in call["warning"]


def test_so_is_one_that_then_fails(api):
    profile = api.profile("Utility fails", model="demo-costly")
    api.patch("/user/settings", default_utility_agent_profile_id=profile["id"])
    body = {"utility_agent_id": "builtin-commit-message", "git_diff": f"\n{ON_CHEAP}\n@fail no"}
    api.send("POST", "/api/v1/utility/execute", body)

    call = api.get("/utility/agents/builtin-commit-message/calls")["calls"][0]
    assert (call["model"], call["model_outcome"], call["response"]) == ("demo-cheap", "fallback", "")


@pytest.mark.parametrize("end", ["@fail no", "@exit 1"])
def test_a_turn_on_another_model_is_marked_when_it_fails(api, end):
    task = api.run(api.workspace(), api.profile(f"Ends with {end}", model="demo-costly"), ON_CHEAP, end)

    assert (task["state"], turns(api, task)) == ("failed", [("demo-cheap", "fallback")])
    assert (api.sessions(task)[0]["model_outcome"], len(api.messages(task, "warning"))) == ("fallback", 1)


def test_a_turn_that_ran_on_the_model_of_a_refused_change_says_so(api):
    profile = api.profile("Reports late", model="demo-costly")
    task = api.run(api.workspace(), profile, ON_CHEAP, "@switch demo-cheap")

    eventually(lambda: turns(api, task) == [("demo-cheap", "fallback")])
    assert (api.sessions(task)[0]["model_outcome"], api.messages(task, "warning")) == ("refused", [])


def test_a_report_of_the_chosen_model_does_not_hide_a_turn_on_another(api):
    profile = api.profile("Returns late", model="demo-costly", auto_fallback=True)
    task = api.run(api.workspace(), profile, "@switch demo-cheap")
    send(api, task, f"{ON_CHEAP}\n@switch demo-costly")
    assert turns(api, task) == [("demo-cheap", "auto_fallback")] * 2


def test_a_fallback_to_the_model_that_a_person_just_left_is_a_new_warning(api):
    task = api.run(api.workspace(), api.profile("Switched", model="demo-cheap"), "@say one")
    api.post(f"/tasks/{task['id']}/switch", model="demo-costly")
    send(api, task, "@fallback demo-cheap")
    assert [warning["data"]["code"] for warning in api.messages(task, "warning")] == ["switched", "model_fallback"]


def test_a_cancelled_turn_that_counts_no_tokens_keeps_the_model_that_answered():
    cancelled = {"stopReason": "cancelled", "usage": {"outputTokens": 0}}
    assert turn_result(cancelled, "", ["other"]).answered_by == ("other",)


def test_only_a_line_that_gemini_has_just_logged_is_its_fallback():
    line = "[{}] [LOG] Model fallback activated: switching from unknown to flash"
    now = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S}.000Z"
    quoted = [line.format(at) for at in ("2020-01-01T00:00:00.000Z", "2999-01-01T00:00:00.000Z", "0-0T0Z", "x")]
    assert [gemini.fallback_in(text, "lite") for text in quoted] == [""] * 4
    assert gemini.fallback_in(f"{line.format(now)}\n{quoted[0]}-lite", "lite") == "flash"
