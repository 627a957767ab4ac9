import json
import urllib.request
from contextlib import contextmanager

import pytest

from tests.harness import Client

SAVED = "user.settings.updated"


@contextmanager
def listening(client, query=""):
    """Gives a function that returns the events up to now. It saves a setting to mark where now is."""
    url, headers = f"{client.server.url}/api/v1/events{query}", {"Authorization": f"Bearer {client.token}"}
    with urllib.request.urlopen(urllib.request.Request(url, headers=headers), timeout=30) as stream:
        assert stream.headers["Content-Type"] == "text/event-stream"

        def heard():
            client.patch("/user/settings", max_spawn_depth=77)
            events = []
            for line in stream:
                if line.startswith(b"event: "):
                    name, data = line[7:].decode().strip(), json.loads(next(stream).removeprefix(b"data: "))
                    if name == SAVED and data["settings"]["max_spawn_depth"] == 77:
                        return events
                    events.append((name, data))
            pytest.fail("The stream ended.")

        yield heard


def test_the_stream_needs_a_token(server):
    status, answer = Client(server, "wrong").send("GET", "/api/v1/events")
    assert (status, answer["code"]) == (401, "unauthorized")


def test_a_save_is_published_and_a_refusal_is_not(api):
    with listening(api) as heard:
        assert api.send("PATCH", "/api/v1/user/settings", {"mcp_task_agent_profile_default": "other"})[0] == 400
        saved = api.patch("/user/settings", mcp_task_agent_profile_default="workspace_default")
        assert [data for name, data in heard() if name == SAVED] == [saved]


def test_a_member_hears_of_their_own_workspaces_and_settings_only(api, server):
    server.python("from kandev.accounts.models import User; User.objects.create_user('listener')")
    member = server.client("listener")
    with listening(member) as heard:
        api.patch("/user/settings", confirm_task_archive=False)
        api.post("/tasks", workspace_id=api.post("/workspaces", name="Theirs")["id"], title="Hidden")
        mine = member.post("/workspaces", name="Mine")
        task = api.post("/tasks", workspace_id=mine["id"], title="Shown")
        events = heard()
    assert {data.get("workspace_id") for _, data in events} == {mine["id"]}
    assert [data["id"] for name, data in events if name == "task.created"] == [task["id"]]


def test_messages_can_be_narrowed_to_one_task(api):
    workspace, profile = api.workspace(), api.profile("Talker")
    tasks = followed, other = [api.start(workspace, profile, "Hello", start_agent=False) for _ in range(2)]
    with (
        listening(api) as everything,
        listening(api, f"?messages={followed['id']}") as one,
        listening(api, "?messages=") as none,
    ):
        for task in tasks:
            api.wait(api.post(f"/tasks/{task['id']}/start"))
        about = [
            {data["task_id"] for name, data in heard() if name == "message.updated"}
            for heard in (everything, one, none)
        ]
    assert about[0] >= {followed["id"], other["id"]}
    assert about[1:] == [{followed["id"]}, set()]
