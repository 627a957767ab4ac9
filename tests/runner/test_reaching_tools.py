"""Every agent gets Kandev's tools, or the conversation says that it has none."""

import json
import os
import subprocess
import sys

import pytest

from kandev.agents import stdio_server
from kandev.agents.launch.spec import McpEndpoint, launch_spec
from kandev.agents.models import Agent, AgentProfile
from kandev.executors.paths import on_this_machine
from tests.harness import eventually, tool

PROXY = "http://proxy.invalid:3128"


def spec_with(tmp_path, variables, *, kind="", url="http://127.0.0.1:1/mcp"):
    env_vars = [{"key": key, "value": value} for key, value in (variables | {"HOME": str(tmp_path)}).items()]
    profile = AgentProfile(agent=Agent(kind=kind, command=["agent"]), env_vars=env_vars)
    return launch_spec(profile, cwd=on_this_machine(tmp_path), marker="m", mcp=McpEndpoint(url, "token"))


@pytest.fixture
def no_proxy_of_this_machine(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy") or name == "CLAUDE_CONFIG_DIR"]:
        monkeypatch.delenv(name)


@pytest.mark.parametrize(
    ("variables", "lower", "upper"),
    [
        ({}, None, None),
        ({"HTTP_PROXY": PROXY}, "10.1.2.3", "10.1.2.3"),
        ({"all_proxy": PROXY, "NO_PROXY": ".corp, git"}, ".corp,git,10.1.2.3", ".corp,git,10.1.2.3"),
        ({"https_proxy": PROXY, "no_proxy": "a", "NO_PROXY": "b,10.1.2.3"}, "a,10.1.2.3", "b,10.1.2.3"),
    ],
)
@pytest.mark.usefixtures("no_proxy_of_this_machine")
def test_kandevs_host_joins_the_users_exceptions_from_a_proxy(tmp_path, variables, lower, upper):
    env = spec_with(tmp_path, variables, url="http://10.1.2.3:80/mcp").env
    assert [env.get("no_proxy"), env.get("NO_PROXY")] == [one and f"{one},127.0.0.1" for one in (lower, upper)]
    assert all(env[name] == PROXY for name, value in variables.items() if value == PROXY)


@pytest.mark.usefixtures("no_proxy_of_this_machine")
def test_an_ipv6_host_and_an_exception_for_every_host_are_spelt_for_every_program(tmp_path):
    assert spec_with(tmp_path, {"HTTP_PROXY": PROXY}, url="http://[::1]:80/").env["NO_PROXY"] == "::1,[::1],127.0.0.1"
    assert spec_with(tmp_path, {"HTTP_PROXY": PROXY, "no_proxy": "*"}).env["HTTP_PROXY"] == ""


@pytest.mark.usefixtures("no_proxy_of_this_machine")
def test_a_proxy_in_claudes_own_settings_is_bypassed_too(tmp_path):
    (tmp_path / ".claude").mkdir()
    (tmp_path / ".claude/settings.json").write_text(json.dumps({"env": {"HTTP_PROXY": PROXY, "NO_PROXY": ".corp"}}))
    settings = spec_with(tmp_path, {}, kind="claude").session_meta["claudeCode"]["options"]["settings"]
    assert settings["env"]["NO_PROXY"] == ".corp,127.0.0.1"


def test_an_agent_without_mcp_over_http_gets_the_tools_on_stdio(api):
    workspace = api.workspace()
    profile = api.profile("Stdio", "--no-http-mcp", env_vars=[{"key": "HTTP_PROXY", "value": PROXY}])
    task = api.run(workspace, profile, tool("create_task", title="Über stdio", start_agent=False))

    assert "Über stdio" in [one["title"] for one in api.tasks(workspace)]
    assert api.messages(task, "warning") == []


def test_the_stdio_server_answers_every_request(api):
    def answers(token, *lines):
        env = {stdio_server.URL_VARIABLE: f"{api.server.url}/mcp", stdio_server.TOKEN_VARIABLE: token}
        argv = [sys.executable, "-I", "-S", stdio_server.__file__]
        output = subprocess.check_output(argv, env=env, input="\n".join(lines), text=True)
        return {answer["id"]: answer for answer in map(json.loads, output.splitlines())}

    meta = {stdio_server.VERSION_KEY: "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}
    params = {"name": "list_workspaces_kandev", "arguments": {}, "_meta": meta}
    call = json.dumps({"jsonrpc": "2.0", "id": 0, "method": "tools/call", "params": params})
    got = answers(api.token, "not JSON", '{"jsonrpc": "2.0", "method": "notifications/initialized"}', call)

    assert (set(got), got[None]["error"]["code"]) == ({None, 0}, -32700)
    assert "workspaces" in got[0]["result"]["structuredContent"]
    assert "token" in answers("expired", call)[0]["error"]["message"]


def test_an_agent_that_never_connects_gets_one_warning_until_it_does(api):
    def codes(task):
        return [warning["data"]["code"] for warning in api.messages(task, "warning")]

    workspace, profile = api.workspace(), api.profile("Lazy", "--lazy-mcp")
    late = api.run(workspace, profile, "@say first", tool("list_workspaces"))
    never = api.run(workspace, profile, "@say first")
    assert (eventually(lambda: codes(never)), codes(late)) == (["no_tools"], [])

    api.post(f"/tasks/{never['id']}/messages", text=tool("list_workspaces"))
    assert codes(api.wait(never)) == ["tools_connected"]
