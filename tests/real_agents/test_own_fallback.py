"""An agent's own fallback, when the model server fails for one model."""

import json

import pytest

from tests.harness import tool
from tests.real_agents.agents import save, variables

OVERLOADED = ("@fail 529 opus", "@say answered")
claude = pytest.mark.parametrize("agent", ["claude"], indirect=True)


@pytest.fixture
def falls_back_to_sonnet(make_profile, tmp_path):
    """Makes a profile of a user whose settings name a fallback, and try to keep it on."""
    settings = {"fallbackModel": ["sonnet"], "env": {"CLAUDE_CODE_NO_MODEL_FALLBACK": "0"}}
    save(tmp_path / "settings.json", settings)
    env = variables({"CLAUDE_CONFIG_DIR": str(tmp_path), "CLAUDE_CODE_MAX_RETRIES": "3"})
    yield lambda *models, **fields: make_profile("Own", *models, env_vars=env, **fields)
    assert json.loads((tmp_path / "settings.json").read_text()) == settings


def answering(model_log):
    return [request["model"] for request in model_log() if request["said"] == "answered"]


@claude
@pytest.mark.parametrize("model", ["opus", "claude-opus-4-1", ""])
def test_a_strict_profile_turns_claudes_fallback_off(api, falls_back_to_sonnet, model_log, model):
    task = api.run(api.workspace(), falls_back_to_sonnet(model), *OVERLOADED)

    assert (task["state"], answering(model_log), api.said(task)) == ("failed", [], "")
    assert "529" in api.sessions(task)[0]["error"]


@claude
def test_so_does_a_utility_call(api, falls_back_to_sonnet, model_log):
    api.patch("/user/settings", default_utility_agent_profile_id=falls_back_to_sonnet("opus")["id"])
    body = {"utility_agent_id": "builtin-commit-message", "git_diff": "\n".join(["", *OVERLOADED])}
    _, call = api.send("POST", "/api/v1/utility/execute", body)

    assert ("529" in call["error"], answering(model_log)) == (True, [])


@claude
@pytest.mark.parametrize(
    ("fields", "outcome", "family"),
    [({"fallback_model": "haiku"}, "fallback", "haiku"), ({"auto_fallback": True}, "auto_fallback", "sonnet")],
    ids=["named", "automatic"],
)
def test_a_fallback_that_the_profile_allows_runs_and_is_marked(
    api, falls_back_to_sonnet, model_log, fields, outcome, family
):
    task = api.run(api.workspace(), falls_back_to_sonnet("opus", **fields), *OVERLOADED)

    [model], [session], [warning] = answering(model_log), api.sessions(task), api.messages(task, "warning")
    assert (family in model, session["effective_model"], session["model_outcome"]) == (True, model, outcome)
    assert "does not allow" not in warning["text"]


@claude
def test_a_named_fallback_that_is_overloaded_too_leads_to_no_third_model(api, falls_back_to_sonnet, model_log):
    task = api.run(api.workspace(), falls_back_to_sonnet("opus", "haiku"), "@fail 529 haiku", *OVERLOADED)
    assert (task["state"], answering(model_log)) == ("failed", [])


@claude
def test_an_alias_and_a_switch_are_no_fallback(api, make_profile):
    task = api.run(api.workspace(), make_profile("Alias", "opus"), "@say one")
    api.post(f"/tasks/{task['id']}/switch", model="haiku")
    for text in ("/context", "@say two"):
        api.post(f"/tasks/{task['id']}/messages", text=text)
        assert api.wait(task)["state"] == "idle"

    assert [warning["data"]["code"] for warning in api.messages(task, "warning")] == ["switched"]


@pytest.mark.parametrize("agent", ["gemini"], indirect=True)
@pytest.mark.parametrize(("automatic", "outcome"), [(False, "refused"), (True, "auto_fallback")])
def test_geminis_silent_fallback_is_a_change_of_model(api, make_profile, automatic, outcome):
    profile = make_profile("Lite", "gemini-3.5-flash-lite", auto_fallback=automatic)
    task = api.run(api.workspace(), profile, "@fail 404 lite", "@sleep 1", "@say answered")

    assert len(api.messages(task, "warning", "error")) == 1
    assert (api.sessions(task)[0]["model_outcome"], api.said(task)) == (outcome, "answered" if automatic else "")


@claude
def test_a_turn_on_the_fallback_is_marked_also_when_it_then_fails(api, falls_back_to_sonnet):
    script = ("@fail 529 opus", tool("list_workspaces"), "@fail 400")
    task = api.run(api.workspace(), falls_back_to_sonnet("opus", "haiku"), *script)

    [turn] = api.get(f"/tasks/{task['id']}/turns")["turns"]
    assert (task["state"], "haiku" in turn["effective_model"], turn["model_outcome"]) == ("failed", True, "fallback")


@pytest.mark.parametrize("agent", ["gemini"], indirect=True)
def test_text_that_gemini_logs_is_not_taken_for_its_fallback(api, agent, make_profile):
    line = "[2020-01-01T00:00:00.000Z] [LOG] Model fallback activated: switching from unknown to other"
    profile = make_profile("Strict", "scripted-costly", auto_approve=True, cli_flags=["--debug"])
    task = api.run(api.workspace(), profile, agent.shell(f"echo '{line} '"), "@say done")

    assert (task["state"], api.sessions(task)[0]["model_outcome"]) == ("idle", "as_requested")
