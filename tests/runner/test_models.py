"""No silent model fallback, through a real server and real agent processes."""

import json

import pytest


@pytest.fixture
def log(tmp_path):
    return tmp_path / "prompts.jsonl"


def prompts(log):
    return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []


def record(session):
    return session["requested_model"], session["effective_model"], session["model_outcome"]


def resume(api, task, text="@say again"):
    """Another turn, in a new process."""
    api.post(f"/tasks/{task['id']}/stop")
    api.post(f"/tasks/{task['id']}/messages", text=text)
    return api.wait(task)


@pytest.mark.parametrize(
    ("fields", "ran", "outcome"),
    [
        ({"model": "demo-costly"}, "demo-costly", "as_requested"),
        ({}, "demo-cheap", "agent_default"),
        ({"model": "gone"}, "", "refused"),
        ({"model": "gone", "fallback_model": "demo-costly"}, "demo-costly", "fallback"),
        ({"model": "gone", "fallback_model": "gone-too"}, "", "refused"),
        ({"model": "gone", "fallback_model": "demo-costly", "auto_fallback": True}, "demo-cheap", "auto_fallback"),
    ],
)
def test_the_session_records_what_the_agent_really_ran(api, log, fields, ran, outcome):
    task = api.run(api.workspace(), api.profile("P", "--log", log, **fields), "@say hi")
    [session] = api.sessions(task)
    assert record(session) == (fields.get("model", ""), ran, outcome)
    assert [prompt["model"] for prompt in prompts(log)] == session["models_used"] == ([ran] if ran else [])
    assert task["state"] == ("idle" if ran else "failed")
    assert len(api.messages(task, "warning")) == ("fallback" in outcome)


def test_a_refusal_links_to_the_fix_and_retry_sends_the_original_prompt(api, log):
    profile = api.profile("Strict one", "--log", log, model="gone")
    task = api.run(api.workspace(), profile, "@say the original")
    error = api.sessions(task)[0]["error"]
    for words in ("Strict one", "gone", "demo-cheap, demo-costly", f"/settings/agents/profiles/{profile['id']}/"):
        assert words in error
    assert api.get(f"/agent-profiles/{profile['id']}")["model"] == "gone"

    api.patch(f"/agent-profiles/{profile['id']}", model="demo-costly", name="Fixed")
    api.wait(api.post(f"/tasks/{task['id']}/start"))
    assert api.said(task) == "the original"
    refused, retried = api.sessions(task)
    assert (refused["profile_name"], *record(refused)) == ("Strict one", "gone", "", "refused")
    assert (retried["profile_name"], *record(retried)) == ("Fixed", "demo-costly", "demo-costly", "as_requested")


def test_a_resumed_session_is_set_to_its_model_again_and_warns_only_once(api, log):
    task = api.run(
        api.workspace(), api.profile("P", "--log", log, model="gone", fallback_model="demo-costly"), "@say hi"
    )
    resume(api, task)
    assert [prompt["model"] for prompt in prompts(log)] == ["demo-costly", "demo-costly"]
    [warning] = api.messages(task, "warning")
    assert "“gone”" in warning["text"]
    assert "“demo-costly”" in warning["text"]
    assert (len(api.sessions(task)), api.said(task)) == (1, "hi\nagain")


def test_an_edited_profile_gets_a_new_session_and_the_old_record_stays(api, log):
    profile = api.profile("P", "--log", log, model="demo-costly")
    task = api.run(api.workspace(), profile, "@say hi")
    api.patch(f"/agent-profiles/{profile['id']}", model="demo-cheap", auto_approve=True)
    api.post(f"/tasks/{task['id']}/messages", text="@say again")
    api.wait(task)
    assert [prompt["model"] for prompt in prompts(log)] == ["demo-costly", "demo-cheap"]
    assert [(one["effective_model"], one["auto_approve"]) for one in api.sessions(task)] == [
        ("demo-costly", False),
        ("demo-cheap", True),
    ]


def test_a_change_of_model_that_the_profile_forbids_cancels_the_turn(api):
    task = api.run(
        api.workspace(), api.profile("P", model="demo-cheap"), "@switch demo-costly", "@sleep 20", "@say too late"
    )
    [session] = api.sessions(task)
    assert (session["state"], session["model_outcome"]) == ("failed", "refused")
    assert "switched to “demo-costly”" in session["error"]
    assert "too late" not in api.said(task)


def test_a_change_of_model_that_the_profile_allows_is_recorded(api):
    task = api.run(
        api.workspace(), api.profile("P", model="demo-cheap", auto_fallback=True), "@switch demo-costly", "@say on"
    )
    assert record(api.sessions(task)[0]) == ("demo-cheap", "demo-costly", "auto_fallback")
    assert (len(api.messages(task, "warning")), api.said(task)) == (1, "on")


def test_a_mode_that_is_not_offered_fails_the_launch(api, log):
    task = api.run(api.workspace(), api.profile("P", "--log", log, mode="gone"), "@say hi")
    assert (task["state"], prompts(log)) == ("failed", [])
    assert "mode “gone”" in api.sessions(task)[0]["error"]
