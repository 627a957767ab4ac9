"""A real server, and receivers on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.harness import Kandev, eventually, tool

TARGETS = "/user/notification-targets"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.got.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))) | {"path": self.path})
        if self.path == "/hang":
            self.server.over.wait()
            return
        self.send_response(403 if self.path.startswith("/refuse") else 200)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as receiver:
        receiver.got, receiver.over = [], threading.Event()
        receiver.address = f"127.0.0.1:{receiver.server_port}"
        threading.Thread(target=receiver.serve_forever, args=[0.02]).start()
        yield receiver
        receiver.over.set()
        receiver.shutdown()


@pytest.fixture
def add(api):
    yield lambda url, **fields: api.post(TARGETS, url=url, **fields)
    for target in api.get(TARGETS)["targets"]:
        api.call("DELETE", f"{TARGETS}/{target['id']}")


def outcome_of_test(api, target):
    api.post(f"{TARGETS}/{target['id']}/test")
    eventually(lambda: not api.get(f"{TARGETS}/{target['id']}")["testing"])
    return api.get(f"{TARGETS}/{target['id']}")


def test_each_event_arrives_once_with_a_link_and_no_agent_text(api, add, receiver):
    target = add(f"json://{receiver.address}/hook")
    workspace, profile = api.workspace(), api.profile("Notified")
    api.patch("/user/settings", max_spawned_tasks=1, max_auto_started_tasks=0)
    failed = api.run(workspace, profile, "@fail private", title="@here <b>")
    asking = api.run(workspace, profile, "@run echo private", title="Asks")
    api.post(f"/tasks/{asking['id']}/stop")
    api.run(workspace, profile, tool("create_task", title="Child"), tool("create_task", title="More"), title="Parent")
    outcome_of_test(api, target)

    assert [message["title"] for message in receiver.got] == [
        "Failed: ＠here ‹b›",
        "Needs you: Asks",
        "Met a limit: Child",
        "Met a limit: Parent",
        "Finished: Parent",
        "Test from Kandev",
    ]
    assert receiver.got[0]["message"].endswith(f"{api.server.url}/tasks/{failed['id']}/")
    assert "private" not in str(receiver.got)


def test_a_queue_of_turns_finishes_once(api, add, receiver):
    target = add(f"ntfy://{receiver.address}/topic?mode=private", needs_you=False)
    api.patch("/user/settings", agents_paused=True)
    task = api.start(api.workspace(), api.profile("Queued"), "@say one")
    api.post(f"/tasks/{task['id']}/messages", text="@say two")
    api.patch("/user/settings", agents_paused=False)
    api.wait(task, "idle")
    outcome_of_test(api, target)

    assert len(api.messages(task, "agent")) == 2
    assert [message["title"] for message in receiver.got] == ["Finished: A task", "Test from Kandev"]


def test_an_error_is_shown_and_the_url_is_not(api, add, receiver):
    target = outcome_of_test(api, add(f"json://me:hunter2@{receiver.address}/refuse-hunter2"))

    assert "HTTP status 403" in target["last_error"]
    assert "hunter2" not in str(target) + api.server.log
    assert "apprise" not in api.server.log


def test_a_hanging_receiver_delays_neither_other_targets_nor_shutdown(tmp_path, receiver):
    with Kandev(tmp_path).migrated() as server:
        api = server.client()
        hanging = api.post(TARGETS, url=f"json://{receiver.address}/hang?rto=600")
        api.post(f"{TARGETS}/{hanging['id']}/test")
        eventually(lambda: receiver.got)

        assert outcome_of_test(api, api.post(TARGETS, url=f"json://{receiver.address}/hook"))["last_sent_at"]
        assert api.get(f"{TARGETS}/{hanging['id']}")["testing"]
    assert server.log == ""
