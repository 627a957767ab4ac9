"""A real server in a scratch folder, with a workspace, the benchmarks' agent and a signed-in owner."""

import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import psutil

from tests.harness import Kandev, eventually

Json = dict[str, Any]

AGENT = [sys.executable, "-I", "-S", str(Path(__file__).with_name("agent.py"))]
COOKIE = "kandev_session"
SIGN_IN = """
from django.test import Client
from kandev.accounts.users import ensure_owner
client = Client()
client.force_login(ensure_owner())
print(client.session.session_key)
"""


@dataclass(frozen=True)
class Fetched:
    milliseconds: float
    size: int  # as sent, so compressed


class Site:
    def __init__(self, server: Kandev) -> None:
        self.server = server
        self._connection = HTTPConnection("127.0.0.1", server.port, timeout=60)
        self.session_key = server.python(SIGN_IN).strip()
        self.api = server.client()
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

    def fetch(self, path: str) -> Fetched:
        """Get a page as the owner, on a connection that stays open as a browser's does."""
        began = time.perf_counter()
        self._connection.request(
            "GET", path, headers={"Cookie": f"{COOKIE}={self.session_key}", "Accept-Encoding": "gzip"}
        )
        response = self._connection.getresponse()
        size = len(response.read())
        assert response.status == 200, f"{path} answered {response.status}"
        return Fetched((time.perf_counter() - began) * 1000, size)

    def stop(self) -> None:
        self._connection.close()
        self.server.stop()

    def _finished(self, task: Json) -> bool:
        state = self.api.get(f"/tasks/{task['id']}")["state"]
        assert state != "failed", self.api.sessions(task)
        return state == "idle"


def page_of(task: Json) -> str:
    return f"/tasks/{task['id']}/"


@contextmanager
def serving() -> Iterator[Site]:
    with tempfile.TemporaryDirectory(prefix="kandev-bench-") as folder:
        with Kandev(folder) as server:
            yield Site(server)
        assert "Traceback" not in server.log, server.log
