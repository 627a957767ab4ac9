"""Vibe Kanban, the peer. It has telemetry, so it starts only where the network is loopback alone."""

import os
import platform
import socket
import subprocess
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil

from bench.kit.http import Connection, Fetched
from bench.kit.report import Skipped
from kandev.git.repository import create_repository
from tests.harness import eventually

PORT = 4100  # free, as the network namespace is new
STATUSES = ("todo", "inprogress", "inreview", "done", "cancelled")


class Peer:
    url = f"http://127.0.0.1:{PORT}"
    health = "/api/health"
    cookies: dict[str, str] = {}

    def __init__(self, binary: Path) -> None:
        self._binary, self._home = binary, binary.parent
        self._connection = Connection(PORT)

    @property
    def process(self) -> psutil.Process:
        return psutil.Process(self._child.pid)

    def boot(self) -> None:
        home = str(self._home)
        env = {"HOME": home, "TMPDIR": home, "PATH": "/usr/bin:/bin", "BROWSER": "true"}
        env |= {"HOST": "127.0.0.1", "PORT": str(PORT)}
        self._child = subprocess.Popen([self._binary], cwd=home, env=env, stdout=subprocess.DEVNULL)
        eventually(_listening)

    def stop(self) -> None:
        self._connection.close()
        self._child.terminate()
        self._child.wait()

    def fetch(self, path: str) -> Fetched:
        return self._connection.call("GET", path)

    def set_up(self) -> None:
        """Answer the first-run dialogs, and add a project."""
        config = self._call("GET", "/api/info")["config"]
        config |= {key: True for key in config if key.endswith("_acknowledged")}
        self._call("PUT", "/api/config", config | {"analytics_enabled": False})
        create_repository(root := self._home / "shop", {"README.md": "# Shop\n"})
        project = {"name": "Shop", "git_repo_path": str(root), "use_existing_repo": True}
        self.project = self._call("POST", "/api/projects", project)["id"]

    def add_task(self, number: int, words: dict[str, str]) -> Fetched:
        created = self._connection.call("POST", "/api/tasks", words | {"project_id": self.project})
        self._call("PUT", f"/api/tasks/{created.json['data']['id']}", {"status": STATUSES[number % len(STATUSES)]})
        return created

    def _call(self, method: str, path: str, body: object = None) -> Any:
        answer = self._connection.call(method, path, body).json
        assert answer["success"], answer
        return answer["data"]


def _listening() -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", PORT)) == 0


@contextmanager
def peer_serving() -> Iterator[Peer]:
    package = os.environ.get("KANDEV_PEER")
    if not package or [name for _, name in socket.if_nameindex()] != ["lo"] or platform.machine() != "x86_64":
        raise Skipped("The peer runs only through scripts/bench, on Linux x64 with unshare, ip, Node 22 and npm.")
    with tempfile.TemporaryDirectory(prefix="kandev-peer-") as home:
        with zipfile.ZipFile(Path(package, "dist/linux-x64/vibe-kanban.zip")) as archive:
            binary = Path(archive.extract("vibe-kanban", home))
        binary.chmod(0o700)
        peer = Peer(binary)
        try:
            peer.boot()
            peer.set_up()
            yield peer
        finally:
            peer.stop()
