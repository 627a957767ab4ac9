"""Calls, through real agent processes."""

import pytest

from kandev.sessions.models import Turn
from kandev.utilities.calls import call_utility
from kandev.utilities.services import create_utility
from tests.frames import chunk, claude, update


@pytest.fixture
def call(owner, make_profile, tmp_path):
    def call(*lines, **fields):
        profile = make_profile(cli_flags=["--log", str(tmp_path / "log")], **fields)
        utility = create_utility(owner, name="Mine", prompt="{{UserPrompt}}", agent_profile_id=profile.pk)
        call_utility(owner, utility.pk, {"user_prompt": "\n".join(lines)})
        return utility.calls.get()

    return call


def test_a_call_records_its_profile_model_time_and_cost(call):
    done = call("@think Not part of the answer", "@model", model="demo-costly")
    assert (done.success, done.response) == (True, "I run on demo-costly.")
    assert (done.profile_name, done.effective_model, done.model_outcome) == ("Cheap", "demo-costly", "as_requested")
    assert done.duration_ms > 0
    assert done.cost_usd > 0


def test_a_missing_model_sends_no_prompt_and_a_fallback_says_so(call, tmp_path):
    refused = call("@model", model="gone")
    assert (refused.success, refused.model_outcome, (tmp_path / "log").exists()) == (False, "refused", False)
    fell_back = call("@model", model="gone", fallback_model="demo-costly")
    assert (fell_back.response, fell_back.model_outcome) == ("I run on demo-costly.", "fallback")
    assert "“gone”" in fell_back.warning


def test_a_change_of_model_that_the_profile_forbids_fails_the_call(call):
    done = call("@switch demo-costly", "@say Sneaked")
    assert (done.success, done.response, done.model_outcome) == (False, "", "refused")
    assert Turn.objects.get(source_id=done.pk).outcome == "failed"


def test_a_subagents_words_are_no_part_of_the_answer(call):
    subagent = update("tool_call", toolCallId="t1", **claude(toolName="Agent"))
    assert call(subagent, chunk("Searching", **claude(parentToolUseId="t1")), "@say Done").response == "Done"


@pytest.mark.parametrize("fields", [{"auto_approve": True}, {"mode": "auto"}])
def test_every_permission_is_refused_whatever_the_profile_allows(call, tmp_path, fields):
    assert call(f"@write {tmp_path}/new.txt hello", "@say Done", **fields).response == "Done"
    assert not (tmp_path / "new.txt").exists()


def test_a_call_has_a_time_limit_and_an_empty_answer_is_a_failure(call, settings):
    assert "gave no answer" in call("@think Only this").error
    settings.UTILITY_SECONDS = 0.5
    assert "did not finish within 0.5 seconds" in call("@sleep 60").error


def test_the_api_executes_with_the_default_and_lists_the_calls(api, tmp_path):
    execute = {"utility_agent_id": "builtin-commit-message", "git_diff": "@model"}
    failed = api.post("/utility/execute", **execute)
    assert (failed["success"], "choose a default" in failed["error"]) == (False, True)
    profile = api.profile("Quick", model="demo-costly")
    api.patch("/user/settings", default_utility_agent_profile_id=profile["id"])
    done = api.post("/utility/execute", **execute)
    assert (done["success"], done["response"], done["model"]) == (True, "I run on demo-costly.", "demo-costly")
    calls = api.get("/utility/agents/builtin-commit-message/calls")["calls"]
    assert [one["id"] for one in calls[:2]] == [done["call_id"], failed["call_id"]]
