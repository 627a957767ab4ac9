"""Signing in with a key, and a slash command as the first message."""

import pytest

from tests.real_agents.agents import save, variables


@pytest.mark.parametrize("agent", ["codex"], indirect=True)
@pytest.mark.parametrize("own", [None, "own-key"], ids=["signed_out", "signed_in"])
def test_codex_uses_a_key_only_without_a_sign_in_and_saves_none(
    api, agent, make_profile, model_server, model_log, tmp_path, own
):
    agent.configure(tmp_path, model_server.url)
    config, sign_in = tmp_path / ".codex/config.toml", tmp_path / ".codex/auth.json"
    config.write_text(config.read_text().replace('env_key = "OPENAI_API_KEY"', "requires_openai_auth = true"))
    if own:
        save(sign_in, {"OPENAI_API_KEY": own})
    before = own and sign_in.read_text()
    profile = make_profile("Key", env_vars=variables({"HOME": str(tmp_path), "OPENAI_API_KEY": "profile-key"}))

    task = api.run(api.workspace(), profile, "@say one")
    api.post(f"/tasks/{task['id']}/stop")
    api.post(f"/tasks/{task['id']}/messages", text="@say two")

    assert (api.wait(task)["state"], api.said(task)) == ("idle", "one\ntwo")
    assert {request["authorization"] for request in model_log()} == {f"Bearer {own or 'profile-key'}"}
    assert (sign_in.read_text() if sign_in.exists() else None) == before


@pytest.mark.parametrize("agent", ["claude"], indirect=True)
def test_a_slash_command_gets_only_its_own_arguments(api, make_profile, model_log, tmp_path):
    save(tmp_path / "commands/greet.md", "@say Hello, $ARGUMENTS!")
    profile = make_profile("Commands", env_vars=variables({"CLAUDE_CONFIG_DIR": str(tmp_path)}))

    task = api.run(api.workspace(), profile, "/greet world")
    api.post(f"/tasks/{task['id']}/messages", text="@say next")

    assert (api.wait(task)["state"], api.said(task)) == ("idle", "Hello, world!\nnext")
    assert [request["briefed"] for request in model_log() if not request["side"]] == [False, True]


def test_an_agent_whose_first_prompt_failed_is_still_briefed(api, make_profile, model_log):
    task = api.run(api.workspace(), make_profile("Default"), "@fail 400")
    api.post(f"/tasks/{task['id']}/messages", text="@say back")
    api.wait(task)

    assert [request["briefed"] for request in model_log() if request["said"] == "back"] == [True]
