"""A real server in a scratch folder, with a workspace, the benchmarks' agent and a signed-in owner."""

import json
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil

from bench.kit.http import Connection, Fetched
from bench.kit.vibe_kanban import Peer
from tests.harness import Kandev, eventually

Json = dict[str, Any]

AGENT = [sys.executable, "-I", "-S", str(Path(__file__).with_name("agent.py"))]
COOKIE = "kandev_session"
SEED = str(Path(__file__).with_name("seed.py"))
SIGN_IN = """
from django.test import Client
from kandev.accounts.models import User
from kandev.accounts.users import ensure_owner
client = Client()
client.force_login({user})
print(client.session.session_key)
"""


class Site:
    health = "/health"

    def __init__(self, server: Kandev) -> None:
        self.server, self.url = server, server.url
        self.cookies = {COOKIE: self._sign_in("ensure_owner()")}
        self._connection = Connection(server.port, Cookie=f"{COOKIE}={self.cookies[COOKIE]}")
        self.api = server.client()
        accept = "application/json, text/event-stream"
        self.calls = Connection(server.port, Authorization=f"Bearer {self.api.token}", Accept=accept)
        self.workspace = self.api.workspace()
        agent = self.api.post("/agents", name="Bench", command=AGENT)
        self.profile = self.api.post(f"/agents/{agent['id']}/profiles", name="Bench")

    @property
    def process(self) -> psutil.Process:
        return psutil.Process(self.server.process.pid)

    def start(self, command: str) -> Json:
        """A new task, whose agent obeys this command."""
        return self.api.start(self.workspace, self.profile, command)

    def finish(self, *tasks: Json) -> None:
        for task in tasks:
            eventually(lambda task=task: self._finished(task), seconds=300)

    def run(self, command: str) -> Json:
        self.finish(task := self.start(command))
        return task

    def fill(self, task: Json, size: int) -> dict[str, str]:
        """Grow the workspace of this finished task to `size` tasks. Returns some ids."""
        return json.loads(self.server.python(f"import runpy; runpy.run_path({SEED!r})['fill']({task['id']!r}, {size})"))

    def fetch(self, path: str) -> Fetched:
        """Get a page as the owner."""
        return self._connection.call("GET", path)

    def newcomer(self) -> Connection:
        """Signed in as a member who has nothing."""
        key = self._sign_in("User.objects.create(username='newcomer')")
        return Connection(self.server.port, Cookie=f"{COOKIE}={key}")

    def boot(self) -> None:
        self.server.start()

    def stop(self) -> None:
        self._connection.close()
        self.calls.close()
        self.server.stop()

    def _sign_in(self, user: str) -> str:
        return self.server.python(SIGN_IN.format(user=user)).strip()

    def _finished(self, task: Json) -> bool:
        state = self.api.get(f"/tasks/{task['id']}")["state"]
        assert state != "failed", self.api.sessions(task)
        return state == "idle"


def restart(server: Site | Peer) -> float:
    """Milliseconds from starting the process to the end of its first page."""
    server.stop()
    began = time.perf_counter()
    server.boot()
    server.fetch("/")
    return (time.perf_counter() - began) * 1000


def page_of(task: Json) -> str:
    return f"/tasks/{task['id']}/"


@contextmanager
def serving() -> Iterator[Site]:
    with tempfile.TemporaryDirectory(prefix="kandev-bench-") as folder:
        with Kandev(folder) as server:
            yield Site(server)
        assert "Traceback" not in server.log, server.log
