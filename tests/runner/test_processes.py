"""Agents that exit, hang, leave children behind or come back."""

import json
import re
import shlex
import signal
from contextlib import suppress

import psutil
import pytest

from kandev.tasks.opening import CONTINUE
from tests.harness import DEMO, Client, Kandev, eventually, living, script

pytestmark = pytest.mark.slow

WRAPPER = """sh -c '"$@"; true' sh"""  # stays as the agent's parent, as npx does


@pytest.fixture(scope="module")
def own_api(tmp_path_factory):
    """A client of a server that tests may restart, and that closes an idle agent at once."""
    with Kandev(tmp_path_factory.mktemp("restarted"), KANDEV_AGENT_IDLE_SECONDS="0.1").migrated() as kandev:
        yield kandev.client()
    assert "Traceback" not in kandev.log, kandev.log


def prompts(log):
    return [json.loads(line) for line in log.read_text().splitlines()]


def texts(api, task, *types):
    return [message["text"] for message in api.messages(task, *types)]


def start_tree(api, *flags, **fields):
    """A task in mid-turn, and its processes: a grandchild that ignores SIGTERM, the agent and its wrapper."""
    profile = api.profile("Wrapped", *flags, command_prefix=WRAPPER, **fields)
    task = api.start(api.workspace(), profile, "@child", "@sleep 600")
    grandchild = psutil.Process(int(eventually(lambda: api.said(task))))
    family = [grandchild, *grandchild.parents()[:2]]
    assert family[-1].ppid() == api.server.process.pid
    return task, family


def test_stop_ends_a_stubborn_grandchild_behind_a_wrapper(api):
    task, family = start_tree(api)
    api.post(f"/tasks/{task['id']}/stop")
    eventually(lambda: not living(family))
    assert [session["state"] for session in api.sessions(task)] == ["stopped"]


def test_archive_ends_it_too(api):
    task, family = start_tree(api)
    api.post(f"/tasks/{task['id']}/archive")
    eventually(lambda: not living(family))


def test_shutdown_ends_it_before_the_server_is_gone(own_api):
    task, family = start_tree(own_api)
    own_api.server.stop(signal.SIGTERM)
    left = living(family)
    own_api.server.start()
    assert left == []
    assert [session["state"] for session in own_api.sessions(task)] == ["interrupted"]


def test_a_killed_server_leaves_one_interrupted_session_that_resumes_when_asked(own_api, tmp_path):
    api, log = own_api, tmp_path / "prompts"
    task, family = start_tree(api, "--log", log, model="demo-costly")
    before = texts(api, task)
    api.server.stop(signal.SIGKILL)
    assert family[0] in living(family)

    api.server.start()
    assert living(family) == []
    # Turns start first in first out, so one that was sent again would have begun by the end of this.
    api.run(api.workspace(), api.profile("Other"), "@say hi")
    [session] = api.sessions(task)
    assert (session["state"], texts(api, task, "user", "agent"), len(prompts(log))) == ("interrupted", before, 1)

    assert api.wait(api.post(f"/tasks/{task['id']}/start"))["state"] == "idle"
    assert [resumed["id"] for resumed in api.sessions(task)] == [session["id"]]
    assert [(sent["prompt"], sent["model"]) for sent in prompts(log)[1:]] == [(CONTINUE, "demo-costly")]


def test_stop_ends_an_agent_that_has_stopped_reading(api):
    task = api.run(api.workspace(), api.profile("Deaf"), "@child")
    agent = psutil.Process(int(api.said(task))).parent()
    agent.suspend()
    api.post(f"/tasks/{task['id']}/messages", text="@say " + "語" * 90_000)  # more than a pipe and its buffer hold
    api.wait(task, "running")

    api.post(f"/tasks/{task['id']}/stop")
    eventually(lambda: not living([agent]))
    api.post(f"/tasks/{task['id']}/messages", text="@say back")
    assert texts(api, api.wait(task), "agent")[-1] == "back"


def failure(api, profile, *lines):
    """The code and the words of a task's failure, after which the user's message must still be there."""
    task = api.run(api.workspace(), profile, *lines)
    [session] = api.sessions(task)
    assert (task["state"], session["state"], texts(api, task, "user")) == ("failed", "failed", [script(*lines)])
    return task, session["error_code"], session["error"]


def test_an_exit_in_mid_turn_keeps_what_was_said_and_ends_the_agents_children(api):
    task, code, error = failure(api, api.profile("Mortal"), "@child", "@exit 3")
    assert code == "agent_exited"
    assert "exited with code 3. Retry." in error
    assert error.endswith("The script told the demo agent to exit.")
    with suppress(psutil.NoSuchProcess):
        assert living([psutil.Process(int(api.said(task)))]) == []


def test_an_agent_that_is_not_installed_gets_the_same_message_once_it_is(api, tmp_path):
    program = tmp_path / "agent"
    agent = api.post("/agents", name="Absent", command=[str(program)])
    task, code, error = failure(api, api.post(f"/agents/{agent['id']}/profiles", name="Absent"), "@say hi")
    assert code == "agent_missing"
    assert f"“{program}” was not found. Install it" in error

    program.write_text(f"#!/bin/sh\nexec {shlex.join(DEMO)}\n")
    program.chmod(0o755)
    assert api.said(api.wait(api.post(f"/tasks/{task['id']}/start"))) == "hi"


def test_an_agent_that_is_not_signed_in(api):
    _, code, error = failure(api, api.profile("Stranger", "--signed-out"), "@say hi")
    assert code == "agent_signed_out"
    assert "is not signed in (Authentication required). Sign in to it, then retry." in error


def test_an_agent_that_never_answers(tmp_path):
    with Kandev(tmp_path, KANDEV_AGENT_START_SECONDS="1").migrated() as kandev:
        api = kandev.client()
        chatty = """sh -c 'echo Waiting for a licence. >&2; exec "$@"' sh"""
        _, code, error = failure(api, api.profile("Mute", "--silent", command_prefix=chatty), "@say hi")
        assert agents_of(api) == []
    assert code == "agent_silent"
    assert "did not answer “initialize” within 1 seconds. Run its command in a terminal" in error
    assert error.endswith("Waiting for a licence.")


def test_a_missing_secret_refuses_the_launch_and_names_only_its_key(api, tmp_path):
    variables = [{"key": "KNOWN", "value": "hunter2", "secret": True}, {"key": "API_KEY", "value": "", "secret": True}]
    spawned = tmp_path / "spawned"
    profile = api.profile("Keyless", env_vars=variables, command_prefix=shlex.join(["touch", str(spawned), "--"]))
    _, code, error = failure(api, profile, "@say hi")
    assert (code, spawned.exists()) == ("secret_missing", False)
    assert error == "The secret API_KEY is missing. Enter its value in the profile, then retry."


def agents_of(api):
    return living(psutil.Process(api.server.process.pid).children())


@pytest.mark.parametrize("loads", [True, False], ids=["loads", "cannot_load"])
def test_an_idle_agent_closes_and_comes_back_on_its_model_with_the_conversation(own_api, tmp_path, loads):
    api, log = own_api, tmp_path / "prompts"
    profile = api.profile("Resting", "--log", log, *([] if loads else ["--no-load"]), model="demo-costly", mode="auto")
    task = api.run(api.workspace(), profile, "@say one")
    eventually(lambda: not agents_of(api))

    api.post(f"/tasks/{task['id']}/messages", text="@say two")
    assert texts(api, api.wait(task), "user", "agent") == ["@say one", "one", "@say two", "two"]
    assert [session["state"] for session in api.sessions(task)] == ["idle"]
    _, second = prompts(log)
    assert (second["model"], second["mode"]) == ("demo-costly", "auto")
    if loads:
        assert second["prompt"] == "@say two"
    else:
        assert "The user:\n> @say one\n\nThe agent:\n> one" in second["prompt"]


def test_a_sessions_token_opens_only_mcp_and_only_while_the_session_lives(api, tmp_path):
    heard = tmp_path / "heard"
    overhear = shlex.join(["sh", "-c", 'tee "$0" | "$@"', str(heard)])
    task = api.run(api.workspace(), api.profile("Overheard", command_prefix=overhear), "@say hi")
    agent = Client(api.server, re.search(r'"Bearer ([^"]+)"', heard.read_text())[1])

    def mcp_status():
        listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
        return agent.send("POST", "/mcp", listing, Accept="application/json, text/event-stream")[0]

    assert mcp_status() == 200
    assert agent.send("GET", f"/api/v1/tasks/{task['id']}")[0] == 401
    assert agent.send("PATCH", "/api/v1/user/settings", {"max_spawn_depth": 9})[0] == 401
    assert task["title"] not in agent.send("GET", f"/tasks/{task['id']}/")[1]
    api.post(f"/tasks/{task['id']}/stop")
    assert mcp_status() == 401

    api.post(f"/tasks/{task['id']}/messages", text="@say again")
    assert (api.wait(task)["state"], mcp_status()) == ("idle", 401)
