"""A session's token reaches no proxy and no command line. An agent still reaches its model through the proxy."""

import os
import select
import socket
import threading
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer

import pytest

from tests.harness import Kandev, tool
from tests.real_agents.agents import save, variables


class Relay(BaseRequestHandler):
    """Passes every request to the model server, whatever its host, and keeps what it saw."""

    def handle(self):
        with socket.create_connection(self.server.model) as model, suppress(ConnectionError):
            other = {self.request: model, model: self.request}
            while data := (source := select.select(other, [], [])[0][0]).recv(2**16):
                self.server.seen += data
                if data.startswith(b"CONNECT "):
                    source.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                else:
                    other[source].sendall(data)


@pytest.fixture
def proxy(model_server):
    with ThreadingTCPServer(("127.0.0.1", 0), Relay) as server:
        server.model, server.seen, server.daemon_threads = model_server.server_address, bytearray(), True
        server.url = f"http://127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module", params=["127.0.0.1", "127.0.0.2", "::1"])
def listening(request, tmp_path_factory):
    kandev = Kandev(tmp_path_factory.mktemp("listening"), PATH=os.environ["PATH"]).migrated()
    yield kandev.start("--host", request.param).client()
    kandev.stop()


def lists_workspaces(api, agent, env):
    (listed,) = [listed for listed in api.get("/agents")["agents"] if listed["kind"] == agent.kind]
    profile = api.post(f"/agents/{listed['id']}/profiles", name=env["HOME"][-50:], env_vars=variables(env))
    task = api.run(api.workspace(), profile, tool("list_workspaces"), "@say done")
    api.post(f"/tasks/{task['id']}/stop")
    assert (api.said(task), api.messages(task, "warning", "error")) == ("done", [])
    assert [call["status"] for call in api.messages(task, "tool_call")] == ["completed"]


def test_only_the_models_requests_go_through_the_proxy(listening, agent, proxy, tmp_path):
    env = agent.configure(tmp_path, "http://model.invalid") | {"HOME": str(tmp_path), "NO_PROXY": ".corp.invalid"}
    lists_workspaces(listening, agent, env | dict.fromkeys(["HTTP_PROXY", "https_proxy", "ALL_PROXY"], proxy.url))

    assert b"model.invalid" in proxy.seen
    assert b"kds_" not in proxy.seen


def test_an_exception_for_every_host_holds_for_kandev_too(api, agent, proxy, model_server, tmp_path):
    env = agent.configure(tmp_path, model_server.url) | {"HOME": str(tmp_path)}
    lists_workspaces(api, agent, env | {"http_proxy": proxy.url, "no_proxy": "*"})

    assert b"kds_" not in proxy.seen


@pytest.mark.parametrize("agent", ["claude"], indirect=True)
def test_a_proxy_in_claudes_settings_is_bypassed_too(api, agent, proxy, tmp_path):
    save(tmp_path / ".claude/settings.json", {"env": {"HTTP_PROXY": proxy.url, "NO_PROXY": ".corp.invalid"}})
    lists_workspaces(api, agent, agent.configure(tmp_path, "http://model.invalid") | {"HOME": str(tmp_path)})

    assert (b"model.invalid" in proxy.seen, b"kds_" in proxy.seen) == (True, False)


@pytest.mark.parametrize("agent", ["codex", "gemini"], indirect=True)
def test_so_is_one_in_an_agents_env_file(api, agent, proxy, tmp_path):
    save(tmp_path / f".{agent.kind}/.env", f'export HTTP_PROXY="{proxy.url}"\n')
    lists_workspaces(api, agent, agent.configure(tmp_path, "http://model.invalid") | {"HOME": str(tmp_path)})

    assert (b"model.invalid" in proxy.seen, b"kds_" in proxy.seen) == (True, False)


def test_the_token_is_on_no_command_line(api, make_profile, agent_processes):
    task = api.run(api.workspace(), make_profile("Default"), tool("list_workspaces"), "@say done")
    assert [call["status"] for call in api.messages(task, "tool_call")] == ["completed"]

    running = agent_processes()
    assert running
    assert [process.name() for process in running if "kds_" in " ".join(process.cmdline())] == []
