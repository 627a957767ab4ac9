"""An error from the model's API fails the turn, whichever way the agent reports it."""

import pytest

from tests.real_agents.agents import variables


def fails_in_its_step(api, profile, status):
    workspace = api.workspace()
    task = api.run(workspace, profile, f"@fail {status}")
    assert (task["state"], task["workflow_step_id"]) == ("failed", workspace["steps"]["In Progress"])
    return task, api.sessions(task)[0]["error"]


def test_a_rejected_request_fails_the_turn(api, make_profile):
    task, error = fails_in_its_step(api, make_profile("Default"), 400)
    assert "scripted failure" in error
    assert ("{" in error, "Internal error" in error, api.said(task)) == (False, False, "")


# The others try again for minutes before they fail.
@pytest.mark.parametrize("agent", ["claude", "codex"], indirect=True)
def test_a_rate_limit_fails_the_turn_and_the_next_one_works(api, make_profile):
    task, error = fails_in_its_step(api, make_profile("Default"), 429)
    assert "429" in error

    api.post(f"/tasks/{task['id']}/messages", text="@say back")
    assert (api.wait(task)["state"], api.messages(task, "agent")[-1]["text"]) == ("idle", "back")


@pytest.mark.parametrize("agent", ["claude"], indirect=True)
def test_claudes_usage_limit_is_an_error_and_no_answer(api, make_profile):
    subscriber = variables({"ANTHROPIC_API_KEY": "", "CLAUDE_CODE_OAUTH_TOKEN": "dummy"})
    task = api.run(api.workspace(), make_profile("Subscriber", env_vars=subscriber), "@limit 2")

    [error] = api.messages(task, "error")
    assert (task["state"], api.said(task)) == ("failed", "")
    assert error["text"].startswith("Claude Code has reached a usage limit: You've hit your 5-hour limit")
