"""Several web processes and workers on one PostgreSQL database."""

import json
import signal
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.harness import POSTGRES, Client, Kandev, eventually, living, tool

pytestmark = pytest.mark.skipif(not POSTGRES, reason="needs KANDEV_TEST_POSTGRES, which .ci/run sets")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    first = Kandev(tmp_path_factory.mktemp("cluster")).migrated().start("--no-agents")
    webs = [first, first.sibling().start("--no-agents")]
    workers = [first.sibling().start_worker() for _ in range(2)]
    token = first.client().token
    yield [Client(web, token) for web in webs], workers
    for process in webs + workers:
        process.stop()
    assert "Traceback" not in first.log, first.log


def agents_of(worker):
    return psutil.Process(worker.process.pid).children()


def test_two_web_processes_and_two_workers_run_100_tasks_exactly_once_each(cluster, tmp_path):
    (one, other), workers = cluster
    one.patch("/user/settings", max_running_agents=6)
    profile, workspace = one.profile("Plain", "--log", tmp_path / "log"), one.post("/workspaces", name="Many")
    with ThreadPoolExecutor(4) as threads:
        tasks = list(
            threads.map(lambda number: (one, other)[number % 2].start(workspace, profile, f"@say {number}"), range(100))
        )

    def finished():
        states = Counter(task["state"] for task in other.tasks(workspace))
        assert states["running"] <= 6
        return states == {"idle": 100}

    eventually(finished, seconds=180)
    assert len((tmp_path / "log").read_text().splitlines()) == 100
    assert [one.said(task) for task in tasks] == [str(number) for number in range(100)]
    assert all(agents_of(worker) for worker in workers)
    for task in tasks:
        one.post(f"/tasks/{task['id']}/stop")
    eventually(lambda: not [agent for worker in workers for agent in agents_of(worker)])


def test_a_dead_workers_session_is_interrupted_and_resumes_on_another(cluster, tmp_path):
    (one, other), workers = cluster
    profile = one.profile("Plain", "--log", tmp_path / "log", model="demo-costly")
    create = tool("create_task", title="Child", start_agent=False)
    task = one.run(one.workspace(), profile, create, "@say before", "@write a.txt 1", "@sleep 60")
    other.post(f"/messages/{other.messages(task, 'permission')[0]['id']}/answer", allow=True)
    eventually(lambda: [call["status"] for call in one.messages(task, "tool_call")] == ["completed"] * 2)
    [(victim, agents)] = [(worker, agents_of(worker)) for worker in workers if agents_of(worker)]

    victim.stop(signal.SIGKILL)
    one.wait(task, "failed")
    assert ([session["state"] for session in one.sessions(task)], living(agents)) == (["interrupted"], [])
    other.post(f"/tasks/{task['id']}/messages", text="@say after")
    assert one.said(one.wait(task)) == "before\nafter"
    assert [json.loads(line)["model"] for line in (tmp_path / "log").read_text().splitlines()] == ["demo-costly"] * 2
    victim.start_worker()


def test_a_worker_that_loses_the_database_ends_its_agents_and_exits_with_a_failure(tmp_path):
    web = Kandev(tmp_path).migrated().start("--no-agents")
    worker = web.sibling().start_worker()
    try:
        api = web.client()
        task = api.start(api.workspace(), api.profile("Plain"), "@say before", "@sleep 60")
        eventually(lambda: api.said(task))
        agents = agents_of(worker)
        web.python(
            "from django.db import connection; connection.cursor().execute('SELECT pg_terminate_backend(pid) "
            "FROM pg_locks JOIN runner_lease ON objid = runner WHERE objsubid = 2')"
        )
        assert worker.process.wait(30) == 1
        assert ([session["state"] for session in api.sessions(task)], living(agents)) == (["interrupted"], [])
    finally:
        worker.stop()
        web.stop()
