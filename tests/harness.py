"""A real `kandev serve` in a scratch folder, and clients for it. `tests/` and `e2e/` share it."""

import atexit
import json
import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from contextlib import suppress
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from kandev.git.repository import create_repository
from tests.forked import Forked

POSTGRES = os.environ.get("KANDEV_TEST_POSTGRES", "")
COMMAND = (sys.executable, "-m", "kandev")
DEMO = [sys.executable, "-m", "kandev.demo"]
AT_REST = ("idle", "failed", "needs_input", "awaiting_approval", "blocked")


def eventually(look, seconds=30):
    """The first truthy answer of `look`."""
    deadline, pause = time.monotonic() + seconds, 0.02
    while not (answer := look()):
        assert time.monotonic() < deadline, f"still {answer!r} after {seconds} s"
        time.sleep(pause := min(pause * 1.3, 0.1))  # asking often would slow down what is awaited
    return answer


def living(processes):
    """Those that have not ended. One that only waits to be reaped has."""
    alive = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                alive.append(process)
    return alive


def script(*lines):
    return "\n".join(lines)


def tool(name, **arguments):
    """A line of the demo agent's script that calls one of Kandev's tools."""
    return f"@tool {name}_kandev {json.dumps(arguments)}"


def new_database(copy_of=""):
    """The URL of a database on the test run's PostgreSQL server: an empty one, or a copy of the one at that URL."""
    import psycopg

    name = f"kandev_{secrets.token_hex(6)}"
    with psycopg.connect(POSTGRES, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} TEMPLATE {urlsplit(copy_of).path[1:] or 'template1'}")
    return urlsplit(POSTGRES)._replace(path=f"/{name}").geturl()


class Kandev:
    # Whether servers start from a process that has the libraries loaded. Never for a benchmark.
    forked = False

    def __init__(self, folder, command=COMMAND, **env):
        self.folder = Path(folder)
        self.data = self.folder / "data"
        self.command = list(command)
        (self.folder / "home").mkdir(parents=True, exist_ok=True)
        self.env = {
            "PATH": f"{Path(shutil.which('git')).parent}:/usr/bin:/bin",
            "HOME": str(self.folder / "home"),
            "LANG": "C.UTF-8",
            "KANDEV_DATA_DIR": str(self.data),
            "DEMO_PACE": "0",
        } | env
        if POSTGRES and "KANDEV_DATABASE_URL" not in env:
            self.env["KANDEV_DATABASE_URL"] = new_database()
        self.port = 0
        self.process = None

    def start(self, *options):
        """Start, or start again on the same port and data."""
        self._launch("serve", "--port", str(self.port), "--no-browser", *options)
        self.link = next((line.strip() for line in self.process.stdout if line.startswith("http")), None)
        assert self.link, self.log
        self.url = self.link.partition("/sign-in/")[0]
        self.port = urlsplit(self.url).port or self.port
        return self

    def start_worker(self):
        self._launch("worker")
        assert "is running" in self.process.stdout.readline(), self.log
        return self

    def _launch(self, *arguments):
        log = self.folder / "server.log"
        log.touch()
        if self.forked and tuple(self.command) == COMMAND and not any(key.startswith("PYTHON") for key in self.env):
            self.process = Forked(arguments, env=self.env, cwd=self.folder, log=log)
            return
        with log.open("a") as errors:
            argv = [*self.command, *arguments]
            self.process = subprocess.Popen(
                argv, env=self.env, cwd=self.folder, stdout=subprocess.PIPE, stderr=errors, text=True
            )

    def copy_of(self, other):
        """Take the data of another installation on the same kind of database."""
        if self.env.get("KANDEV_DATABASE_URL"):
            self.env["KANDEV_DATABASE_URL"] = new_database(other.env["KANDEV_DATABASE_URL"])
        shutil.copytree(other.data, self.data, dirs_exist_ok=True)
        return self

    def migrated(self):
        """Begin with an empty database that has its tables, which takes seconds to make, and nothing else."""
        self.copy_of(_migrated(postgres=bool(self.env.get("KANDEV_DATABASE_URL"))))
        for key in self.data.glob("*.key"):
            key.unlink()
        return self

    def sibling(self):
        """Another process on the same database and data folder."""
        return Kandev(self.folder, self.command, **self.env)

    def stop(self, how=signal.SIGINT):
        self.process.send_signal(how)
        self.process.communicate(timeout=30)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    @property
    def log(self):
        return (self.folder / "server.log").read_text()

    def run(self, *arguments):
        return subprocess.run(
            [*self.command, *arguments], env=self.env, cwd=self.folder, capture_output=True, text=True
        )

    def python(self, code):
        """Run code on this server's data, with Django set up, and return what it prints."""
        env = self.env | {"DJANGO_SETTINGS_MODULE": "kandev.settings"}
        argv = [sys.executable, "-c", f"import django; django.setup()\n{code}"]
        return subprocess.run(argv, env=env, cwd=self.folder, stdout=subprocess.PIPE, text=True, check=True).stdout

    def client(self, user=None):
        return Client(self, self.run("token", *(["--user", user] if user else [])).stdout.strip())


@cache
def _migrated(*, postgres):
    folder = tempfile.mkdtemp(prefix="kandev-migrated-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    kandev = Kandev(folder, **({} if postgres else {"KANDEV_DATABASE_URL": ""}))
    kandev.python("from kandev.core.migrating import migrate; migrate()")
    return kandev


class Client:
    def __init__(self, server, token):
        self.server = server
        self.token = token

    def send(self, method, path, body=None, **headers):
        """The status and the JSON of a request to any path."""
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"} | headers
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.server.url + path, data, headers, method=method)
        try:
            response = urllib.request.urlopen(request, timeout=60)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            text = response.read().decode()
            return response.status, json.loads(text) if "json" in response.headers.get_content_type() and text else text

    def call(self, method, path, body=None):
        status, answer = self.send(method, f"/api/v1{path}", body)
        assert status < 300, (status, answer)
        return answer

    def get(self, path):
        return self.call("GET", path)

    def post(self, path, **body):
        return self.call("POST", path, body)

    def patch(self, path, **body):
        return self.call("PATCH", path, body)

    def mcp(self, name, **arguments):
        """The result of a tool, called as an outside client."""
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
        call["params"] = {"name": f"{name}_kandev", "arguments": arguments}
        status, answer = self.send("POST", "/mcp", call, Accept="application/json, text/event-stream")
        assert status == 200, answer
        return answer["result"]

    def profile(self, name, *flags, **fields):
        """A profile of a new demo agent that is started with these flags."""
        agent = self.post("/agents", name=f"{name} agent", command=[*DEMO, *map(os.fspath, flags)])
        return self.post(f"/agents/{agent['id']}/profiles", name=name, **fields)

    def workspace(self, name="Shop", **fields):
        """A workspace with a new repository. `steps` has its steps' ids by name."""
        workspace = self.post("/workspaces", name=name, **fields)
        root = self.server.folder / "code" / secrets.token_hex(4) / "shop"
        create_repository(root, {"README.md": "# Shop\n"})
        workspace["repository"] = self.post(f"/workspaces/{workspace['id']}/repositories", local_path=str(root))
        workspace["workflow"] = self.get(f"/workspaces/{workspace['id']}/workflows")["workflows"][0]
        workspace["steps"] = {step["name"]: step["id"] for step in workspace["workflow"]["steps"]}
        return workspace

    def start(self, workspace, profile, *lines, title="A task", **fields):
        fields = {"workspace_id": workspace["id"], "agent_profile_id": profile["id"], "start_agent": True} | fields
        return self.post("/tasks", title=title, description=script(*lines), **fields)

    def wait(self, task, *states):
        """The task, once it is in one of these states, or at rest."""

        def look():
            now = self.get(f"/tasks/{task['id']}")
            return now if now["state"] in (states or AT_REST) else None

        return eventually(look)

    def run(self, workspace, profile, *lines, **fields):
        return self.wait(self.start(workspace, profile, *lines, **fields))

    def tasks(self, workspace):
        return self.get(f"/workspaces/{workspace['id']}/tasks")["tasks"]

    def sessions(self, task):
        return self.get(f"/tasks/{task['id']}/sessions")["sessions"]

    def messages(self, task, *types):
        pages = [self.get(f"/task-sessions/{session['id']}/messages?limit=1000") for session in self.sessions(task)]
        return [message for page in pages for message in page["messages"] if not types or message["type"] in types]

    def said(self, task):
        return "\n".join(message["text"] for message in self.messages(task, "agent"))
