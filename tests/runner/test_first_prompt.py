"""What happens before an agent's first answer: signing in, plan mode, and the briefing."""

import json
import subprocess

import pytest

from kandev.agents.launch.api_key import with_api_key
from kandev.agents.launch.spec import launch_spec
from kandev.agents.models import Agent, AgentProfile
from kandev.executors.paths import on_this_machine
from kandev.runner.briefing import is_command
from tests.frames import chunk, frame
from tests.harness import eventually


def logged(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_a_slash_command_goes_alone_and_the_briefing_follows_once(api, tmp_path):
    task = api.run(api.workspace(), api.profile("Commands", "--log", tmp_path / "log"), "/status now")
    api.post(f"/tasks/{task['id']}/stop")
    for text in ("@say one", "@say two"):
        api.post(f"/tasks/{task['id']}/messages", text=text)
        api.wait(task)

    command, first, second = (entry["prompt"] for entry in logged(tmp_path / "log"))
    assert (command, second) == ("/status now", "@say two")
    assert (first.startswith("<kandev>"), task["id"] in first, first.endswith("@say one")) == (True, True, True)
    assert not any(prompt["data"]["handed_over"] for prompt in api.messages(task, "user"))


@pytest.mark.parametrize(
    ("text", "command"),
    [("/init", True), ("/a:b c", True), ("/review\nthis", True), ("/usr/bin/ls fails", False), ("// TODO", False)],
)
def test_a_path_is_no_command(text, command):
    assert is_command(text) is command


def test_an_agent_is_signed_in_only_with_a_key_that_is_set(api):
    workspace, flags = api.workspace(), ("--api-key", "DEMO_KEY")
    keyed = api.profile("Keyed", *flags, env_vars=[{"key": "DEMO_KEY", "value": "dummy-key", "secret": True}])
    assert api.said(api.run(workspace, keyed, "@say in")) == "in"

    task = api.run(workspace, api.profile("Keyless", *flags), "@say in")
    assert "is not signed in (Authentication required)" in api.sessions(task)[0]["error"]


def test_codex_is_told_to_keep_the_key_in_memory(tmp_path):
    key = [{"key": "CODEX_API_KEY", "value": "dummy"}]
    profile = AgentProfile(agent=Agent(command=["echo", "it's $HOME"]), env_vars=key)
    spec = launch_spec(profile, cwd=on_this_machine(tmp_path), marker="m")
    assert with_api_key(spec, [{"id": "chat-gpt"}]) is None

    spec = with_api_key(spec, [{"id": "chat-gpt"}, {"id": "api-key"}])
    ran = subprocess.check_output([spec.env["CODEX_PATH"], "app-server"], env=spec.env, text=True)
    assert (spec.auth_method, ran) == ("api-key", "it's $HOME cli -c cli_auth_credentials_store=ephemeral app-server\n")


def test_a_plan_mode_that_is_an_option_is_on_only_while_planning(api, tmp_path):
    workspace, plan = api.workspace(), "# Plan\n1. Do\n"
    workflow = api.post(f"/workspaces/{workspace['id']}/workflows", template="plan-first")
    steps = {step["name"]: step["id"] for step in workflow["steps"]}
    call = {"toolCallId": "plan-review:1", "kind": "switch_mode", "rawInput": {"plan": plan}}
    request = frame("session/request_permission", {"sessionId": "$SESSION", "toolCall": call, "options": []}, id=0)
    profile = api.profile("Plans by option", "--plan-option", "--log", tmp_path / "log", mode="ask")

    task = api.run(workspace, profile, chunk(plan), request, workflow_step_id=steps["Plan"])
    assert (task["workflow_step_id"], api.said(task).count(plan)) == (steps["Approve"], 1)
    assert api.messages(task, "warning", "permission") == []

    api.patch(f"/tasks/{task['id']}", description="@say built")
    api.post(f"/tasks/{task['id']}/move", workflow_step_id=steps["Build"])
    eventually(lambda: "built" in api.said(task))
    assert [entry["collaboration_mode"] for entry in logged(tmp_path / "log")] == ["plan", "default"]
