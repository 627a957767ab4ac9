"""An error from the model's API fails the turn, whichever way the agent reports it."""

import pytest


def fails_in_its_step(api, profile, status):
    workspace = api.workspace()
    task = api.run(workspace, profile, f"@fail {status}")
    assert (task["state"], task["workflow_step_id"]) == ("failed", workspace["steps"]["In Progress"])
    return task, api.sessions(task)[0]["error"].partition("\n")[0]


def test_a_rejected_request_fails_the_turn(api, make_profile):
    _, error = fails_in_its_step(api, make_profile("Default"), 400)
    assert "scripted failure" in error


# The others try again for minutes before they fail.
@pytest.mark.parametrize("agent", ["claude", "codex"], indirect=True)
def test_a_rate_limit_fails_the_turn_and_the_next_one_works(api, make_profile):
    task, error = fails_in_its_step(api, make_profile("Default"), 429)
    assert "429" in error

    api.post(f"/tasks/{task['id']}/messages", text="@say back")
    assert (api.wait(task)["state"], api.messages(task, "agent")[-1]["text"]) == ("idle", "back")
