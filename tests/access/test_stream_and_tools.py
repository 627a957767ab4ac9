"""The two routes that are served ahead of Django."""

import asyncio
import json

import pytest
from asgiref.sync import async_to_sync, sync_to_async
from django.conf import settings

from kandev.api.events import EventStreams
from kandev.core.live.hub import Event, deliver
from kandev.mcp.server import TOOLS, serving
from tests.access.rules import MEMBER, rule_for
from tests.everything import MARKER


@pytest.fixture(autouse=True)
def _in_the_tests_transaction(monkeypatch):
    for name in ("api.events.in_thread", "mcp.server.in_thread", "mcp.server.in_own_thread"):
        monkeypatch.setattr(f"kandev.{name}", lambda work, *args: sync_to_async(work)(*args))


async def exchange(app, method, body=b"", *, token="", cookie="", hear=lambda text: None):
    """The status and text of an ASGI app's answer."""
    headers = {"host": "localhost", "accept": "application/json, text/event-stream", "content-type": "application/json"}
    headers |= {"authorization": token and f"Bearer {token}", "cookie": f"{settings.SESSION_COOKIE_NAME}={cookie}"}
    pairs = [(name.encode(), value.encode()) for name, value in headers.items()]
    incoming, sent = asyncio.Queue(), []
    incoming.put_nowait({"type": "http.request", "body": body})

    async def send(message):
        sent.append(message)
        hear(message.get("body", b"").decode())

    scope = {"type": "http", "method": method, "path": "/", "query_string": b"", "headers": pairs}
    async with asyncio.timeout(30):
        await app(scope, incoming.get, send)
    return sent[0]["status"], b"".join(message.get("body", b"") for message in sent).decode()


@async_to_sync
async def stream(events, method="GET", **credentials):
    streams = EventStreams()

    def hear(text):
        if text.startswith("retry"):
            deliver(*events, Event("last", {}))
        elif text.startswith("event: last"):
            streams.close()

    return await exchange(streams, method, hear=hear, **credentials)


@async_to_sync
async def mcp(name, arguments, method="POST", **credentials):
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
    async with serving() as app:
        return await exchange(app, method, json.dumps(call).encode(), **credentials)


def required(name, ids):
    schema = TOOLS[name].schema
    return {
        field: ids.get(field, "x") for field in {*schema.get("required", []), *schema["properties"].keys() & {"title"}}
    }


@pytest.mark.parametrize("credential", ["token", "cookie"])
def test_the_stream_tells_an_outsider_of_their_own_workspace_only(world, published, credential):
    assert world.gives_away(stream(published, **{credential: world.admin[credential]})[1])
    _, heard = stream(published, **{credential: world.outsider[credential]})
    assert world.own_ids["task_id"] in heard
    assert not world.gives_away(heard)


def test_each_needs_the_right_kind_of_credential(world):
    for method in ("GET", "POST", "DELETE"):
        for token in ("", world.admins_agent):
            assert stream([], method, token=token)[0] == 401
        assert mcp("list_workspaces_kandev", {}, method)[0] == 401
    for name in TOOLS:
        assert mcp(name, required(name, world.ids), cookie=world.admin["cookie"])[0] == 401
    assert world.writes() == []


@pytest.mark.parametrize("who", ["outsider", "their agent"])
def test_no_tool_reaches_another_workspace(world, who):
    token = world.outsider["token"] if who == "outsider" else world.outsiders_agent
    for name, tool in TOOLS.items():
        own = required(name, world.own_ids)
        with world.attempt():
            assert not world.gives_away(mcp(name, own, token=token)[1]), name
            assert world.trespasses() == [], name
        theirs = {field: value for field, value in world.ids.items() if value in world.private}
        theirs["blocked_by"] = [world.ids["blocker_id"]]
        fields = theirs.keys() & tool.schema["properties"]
        assert bool(fields) == (rule_for(None, name) == MEMBER), name
        for field in fields:
            with world.attempt():
                _, text = mcp(name, own | {field: theirs[field]}, token=token)
                result = json.loads(text)["result"]
                refused = result["isError"] and "did not expect" not in text
                assert refused or result["structuredContent"] == {"tasks": [], "total": 0}, (name, field, text)
                assert MARKER not in text and world.writes() == [], (name, field)


def test_an_agent_changes_no_task_outside_its_tree(world):
    ids = world.ids | {"task_id": world.ids["blocker_id"], "blocker_id": world.ids["task_id"]}
    for name, tool in TOOLS.items():
        if not tool.read_only and "task_id" in tool.schema["properties"]:
            assert "out of your reach" in mcp(name, required(name, ids), token=world.admins_agent)[1], name
    assert world.writes() == []
