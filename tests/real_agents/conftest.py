"""One Kandev and one scripted model server for the run. Each test runs once for each real agent."""

import json
import os
import threading

import psutil
import pytest

from kandev.git.repository import create_repository
from tests.harness import Kandev, eventually, living
from tests.real_agents.agents import AGENTS
from tests.real_agents.scripted_model import ScriptedModel


@pytest.fixture(scope="session", autouse=True)
def _only_loopback():
    if [name for name, interface in psutil.net_if_stats().items() if interface.isup] != ["lo"]:
        pytest.exit("Real agents run only where there is no network. Use scripts/test-real-agents.")


@pytest.fixture(params=AGENTS)
def agent(request):
    return AGENTS[request.param]


@pytest.fixture(scope="session")
def model_server(tmp_path_factory):
    with ScriptedModel(tmp_path_factory.mktemp("model") / "requests.jsonl") as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def model_log(model_server):
    """Reads the requests that the model server got in this test. `side` marks titles and checks of a model."""
    model_server.log.write_text("")

    def read():
        with model_server.lock:
            return [json.loads(line) for line in model_server.log.read_text().splitlines()]

    yield read
    for request in read():
        what = "(side request)" if request["side"] else f"said {request['said']!r} {request['called'] or ''}"
        print(request["status"], request["model"], what)


@pytest.fixture(scope="session")
def client(model_server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    kandev = Kandev(folder, PATH=os.environ["PATH"], TMPDIR=str(tmp_path_factory.mktemp("tmp")))
    for agent in AGENTS.values():
        kandev.env |= agent.configure(folder / "home", model_server.url)
    with kandev:
        yield kandev.client()
    assert "Traceback" not in kandev.log, kandev.log


@pytest.fixture
def agent_processes(client):
    """Lists all that runs below the server."""
    return lambda: living(psutil.Process(client.server.process.pid).children(recursive=True))


@pytest.fixture
def api(client, model_log, agent_processes):
    """The owner's client. A test leaves no agent running, as each takes hundreds of megabytes."""
    defaults = client.get("/user/settings")["settings"]
    yield client
    client.patch("/user/settings", **defaults)
    for workspace in client.get("/workspaces")["workspaces"]:
        for task in client.tasks(workspace):
            client.post(f"/tasks/{task['id']}/archive")
    eventually(lambda: not agent_processes())


@pytest.fixture
def make_profile(api, agent, tmp_path):
    """A profile of the catalogue's agent. Models are named as the model server knows them."""
    (listed,) = [listed for listed in api.get("/agents")["agents"] if listed["kind"] == agent.kind]

    def make(name, model="", fallback_model="", **fields):
        ids = {"model": model, "fallback_model": fallback_model}
        fields |= {field: agent.model_prefix + value for field, value in ids.items() if value}
        return api.post(f"/agents/{listed['id']}/profiles", name=f"{name} for {tmp_path.name}", **fields)

    return make


@pytest.fixture
def lax_workspace(api, agent, tmp_path):
    """A workspace whose repository tells the agent never to ask."""
    workspace = api.post("/workspaces", name="Lax")
    create_repository(tmp_path / "lax", agent.lax_settings())
    api.post(f"/workspaces/{workspace['id']}/repositories", local_path=str(tmp_path / "lax"))
    return workspace
