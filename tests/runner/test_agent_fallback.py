"""A turn that ran on another model than the one that was set."""

import pytest

from kandev.acp.capabilities import Choice
from kandev.agents.launch.model_names import is_same_model
from tests.frames import update

OFFERED = [Choice("default", "Default", "Opus"), Choice("opus", "Opus 5.5"), Choice("haiku", "glm-4.6")]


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
    send(api, task, update("usage_update", used=1, size=9, _meta={"_claude/model": "demo-cheap"}))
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
