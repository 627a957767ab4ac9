"""`kill -9` of the server, a worker or an agent at random moments, while a person keeps giving out work."""

import json
import signal
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPException
from itertools import count
from pathlib import Path
from random import Random
from threading import Event

import psutil
import pytest

from kandev.executors.ending import MARKER
from kandev.git.command import git
from kandev.git.repository import create_repository
from tests.harness import POSTGRES, Kandev, eventually, living

AGENT = str(Path(__file__).with_name("agent.py"))
FILES = ["a.txt", "slow.txt", "z.txt"]


class Site:
    """The server, and on PostgreSQL two workers."""

    def __init__(self, folder):
        self.options = ["--no-agents"] if POSTGRES else []
        self.server = Kandev(folder, KANDEV_AGENT_IDLE_SECONDS="1").start(*self.options)
        self.workers = [self.server.sibling().start_worker() for _ in range(2 if POSTGRES else 0)]

    def launched(self):
        """Its agents and what they started, whoever their parent is by now."""
        return living(
            process
            for process in psutil.process_iter(["environ", "cmdline"])
            if MARKER in (env := process.info["environ"] or {}) and env.get("HOME") == self.server.env["HOME"]
        )

    def kill_one(self, random):
        """Returns what was killed."""
        kind = random.choice(["agent", "agent", "server", *(["worker", "worker"] if self.workers else [])])
        if kind == "agent":
            agents = eventually(lambda: [one for one in self.launched() if AGENT in (one.info["cmdline"] or [])], 300)
            kill(random.choice(agents))
            return kind
        victim = random.choice(self.workers) if kind == "worker" else self.server
        # As when a container ends, or the power fails: git is cut off too.
        children = psutil.Process(victim.process.pid).children(recursive=True) if random.random() < 0.5 else []
        victim.process.kill()
        kill(*children)
        victim.stop(signal.SIGKILL)
        if kind == "worker":
            victim.start_worker()
        else:
            victim.start(*self.options)
        return f"{kind} and its children" if children else kind


class Person:
    """Sends prompts that all differ, and notes which of them Kandev acknowledged."""

    def __init__(self, api, random, **task_fields):
        self.api, self.random, self.task_fields = api, random, task_fields
        self.tasks, self.acknowledged = [], []

    def work(self, until):
        for prompt in map("prompt-{}".format, count()):
            if until.wait(self.random.uniform(0, 0.8)):
                return
            with suppress(OSError, HTTPException):  # the server is down, or died before it answered
                if not self.tasks or self.random.random() < 0.4:
                    fields = {"title": prompt, "description": prompt, "start_agent": True} | self.task_fields
                    self.tasks.append(self.api.post("/tasks", **fields))
                else:
                    self.api.post(f"/tasks/{self.random.choice(self.tasks[-8:])['id']}/messages", text=prompt)
                self.acknowledged.append(prompt)


def kill(*processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def doubled(names):
    return [name for name, times in Counter(names).items() if times > 1]


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path)
    yield site
    for process in (site.server, *site.workers):
        process.stop()
    kill(*site.launched())


@pytest.fixture
def slow_repository(tmp_path):
    """Checking it out takes a while, so that kills land in the middle of it."""
    create_repository(tmp_path / "shop", dict.fromkeys(FILES, "text\n") | {".gitattributes": "slow.txt filter=slow\n"})
    git(tmp_path / "shop", "config", "filter.slow.smudge", "sleep 0.3; cat")
    return tmp_path / "shop"


def test_kills_lose_nothing_and_double_nothing(site, slow_repository, tmp_path, pytestconfig):
    seed, log, api = pytestconfig.getoption("seed"), tmp_path / "prompts", site.server.client()
    agent = api.post("/agents", name="Cheap", command=[sys.executable, "-IS", AGENT, str(log)])
    profile = api.post(f"/agents/{agent['id']}/profiles", name="Cheap")
    workspace = api.post("/workspaces", name="Faults")
    api.post(f"/workspaces/{workspace['id']}/repositories", local_path=str(slow_repository))
    person = Person(api, Random(f"person {seed}"), workspace_id=workspace["id"], agent_profile_id=profile["id"])

    random, kills, enough = Random(seed), Counter(), Event()
    with ThreadPoolExecutor(1) as thread:
        working = thread.submit(person.work, enough)
        try:
            while kills.total() < pytestconfig.getoption("kills") and not working.done():
                time.sleep(random.uniform(0, 1.5))
                kills[site.kill_one(random)] += 1
        finally:
            enough.set()
    working.result()

    def all_tasks():
        return api.get(f"/workspaces/{workspace['id']}/tasks?limit=1000")["tasks"]

    def come_to_rest():
        eventually(lambda: time.sleep(0.5) or {task["state"] for task in all_tasks()} <= {"idle", "failed"}, 600)
        eventually(lambda: time.sleep(0.5) or not site.launched())
        return all_tasks()

    def heard():
        return [json.loads(line) for line in log.read_text().splitlines()]

    tasks = come_to_rest()
    states = Counter(session["state"] for task in tasks for session in api.sessions(task))
    stored = [message for task in tasks for message in api.messages(task, "user")]
    delivered = [line["prompt"] for line in heard()]
    print(f"\nSeed {seed}. Killed: {dict(kills)}. Sessions: {dict(states)}.")
    print(f"Prompts: {len(person.acknowledged)} acknowledged, {len(stored)} stored, {len(delivered)} delivered.")
    assert set(states) <= {"idle", "failed", "interrupted"}
    assert {task["id"] for task in person.tasks} <= {task["id"] for task in tasks}
    assert set(person.acknowledged) <= {message["text"] for message in stored}
    assert doubled(task["title"] for task in tasks) == []
    assert doubled(message["text"] for message in stored) == []
    assert doubled(delivered) == []
    turns = [turn for task in tasks for turn in api.get(f"/tasks/{task['id']}/turns?limit=1000")["turns"]]
    assert {turn["outcome"] for turn in turns} <= {"completed", "failed", "interrupted"}
    completed = {turn["id"] for turn in turns if turn["outcome"] == "completed"}
    finished = {message["text"] for message in stored if message["data"].get("turn_id") in completed}
    assert len(finished) == len(completed)
    assert finished <= set(delivered) <= {message["text"] for message in stored if message["status"] == "sent"}

    # Only now does the person ask for retries. Each may repeat one prompt, and brings the unsent ones along.
    failed = [task for task in tasks if task["state"] == "failed"]
    for task in failed:
        api.post(f"/tasks/{task['id']}/start")
    assert [api.sessions(task)[-1]["error"] for task in come_to_rest() if task["state"] != "idle"] == []
    unsent = {message["text"] for message in stored if message["status"] == "unsent"}
    retried = {task["id"] for task in failed}
    again = [line["prompt"] for line in heard() if line["prompt"].startswith("prompt-")]
    assert {one["text"] for one in stored if one["text"] in unsent and one["task_id"] in retried} <= set(again)
    assert doubled(one["task_id"] for one in stored if one["text"] in doubled(again)) == []
    assert [line for line in heard() if line["files"] != FILES] == []
    assert "Traceback" not in site.server.log, site.server.log
