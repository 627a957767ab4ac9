"""Each test runs once for each real agent, with a Kandev and a scripted model server of its own."""

import json
import os
import threading

import psutil
import pytest

from tests.harness import Kandev
from tests.real_agents.agents import AGENTS
from tests.real_agents.scripted_model import ScriptedModel


@pytest.fixture(scope="session", autouse=True)
def _only_loopback():
    if [name for name, interface in psutil.net_if_stats().items() if interface.isup] != ["lo"]:
        pytest.exit("Real agents run only where there is no network. Use scripts/test-real-agents.")


@pytest.fixture(params=AGENTS, ids=lambda agent: agent.kind)
def agent(request):
    return request.param


@pytest.fixture
def model_server(tmp_path):
    with ScriptedModel(tmp_path / "model.jsonl") as server:
        server.log.touch()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def model_log(model_server):
    """Reads the requests that the model server got, and prints them. `side` marks titles and checks of a model."""

    def read():
        requests = [json.loads(line) for line in model_server.log.read_text().splitlines()]
        for request in requests:
            what = "(side request)" if request["side"] else f"said {request['said']!r} {request['called'] or ''}"
            print(request["status"], request["model"], what)
        return requests

    return read


@pytest.fixture
def api(agent, model_server, tmp_path):
    kandev = Kandev(tmp_path, PATH=os.environ["PATH"], TMPDIR=str(tmp_path))
    kandev.env |= agent.configure(tmp_path / "home", model_server.url)
    with kandev:
        yield kandev.client()
    assert "Traceback" not in kandev.log, kandev.log


@pytest.fixture
def make_profile(api, agent):
    """A profile of the catalogue's agent. Models are named as the model server knows them."""
    (listed,) = [listed for listed in api.get("/agents")["agents"] if listed["kind"] == agent.kind]

    def make(name, model, fallback_model=""):
        ids = {
            "model": agent.model_prefix + model,
            "fallback_model": fallback_model and agent.model_prefix + fallback_model,
        }
        return api.post(f"/agents/{listed['id']}/profiles", name=name, **ids)

    return make
