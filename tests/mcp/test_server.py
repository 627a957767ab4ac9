import asyncio
import json

import httpx2
import pytest
from mcp import Client as McpClient
from mcp.client.streamable_http import streamable_http_client

from tests.harness import Client, tool


def with_sdk(api, use):
    async def run():
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {api.token}"}) as http,
            McpClient(streamable_http_client(f"{api.server.url}/mcp", http_client=http)) as client,
        ):
            return await use(client)

    return asyncio.run(run())


@pytest.fixture
def tools(api):
    return {tool.name: tool for tool in with_sdk(api, lambda client: client.list_tools()).tools}


def test_the_description_explains_the_override_and_both_policies(tools):
    description = tools["create_task_kandev"].description
    for words in (
        "agent_profile_id overrides",
        "current_task (the default)",
        "workspace_default:",
        "commit your work first",
    ):
        assert words in description


def test_every_schema_is_flat_and_plain(tools):
    for schema in (one.input_schema for one in tools.values()):
        assert schema["type"] == "object"
        assert not [word for word in ("$ref", "anyOf", "oneOf", "allOf") if word in json.dumps(schema)]
        assert set(schema.get("required", [])) <= set(schema["properties"])
        for spec in schema["properties"].values():
            assert spec["description"]
            assert spec["type"] in ("string", "boolean", "integer") or spec["items"]["type"] == "string"


def test_a_result_names_the_profile_its_model_and_the_source(api):
    profile = api.profile("Cheap", model="demo-cheap")
    workspace = api.workspace(default_agent_profile_id=profile["id"])
    arguments = {"title": "Überprüfen", "workspace_id": workspace["id"], "start_agent": False, "parent_id": None}
    result = with_sdk(api, lambda client: client.call_tool("create_task_kandev", arguments))
    task = result.structured_content
    assert (task["agent_profile_name"], task["model"], task["profile_source"]) == ("Cheap", "demo-cheap", "workspace")
    assert json.loads(result.content[0].text) == task
    assert api.get(f"/tasks/{task['id']}") == task | {"place_in_queue": None}


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"title": "A", "agent_profile": "x"}, "'agent_profile' is not an argument"),
        ({}, "title"),
        ({"title": " "}, "title"),
        ({"title": "x" * 201}, "title"),
        ({"title": "a\0b"}, "NUL"),
        ({"title": "A", "agent_profile_id": "nope"}, "no profile with the id 'nope'"),
        ({"title": "A", "blocked_by": ["nope"]}, "no task with the id 'nope'"),
        ({"title": "A", "base_branch": "nope"}, "no branch “nope”"),
    ],
)
def test_a_bad_argument_is_named_and_nothing_is_created(api, arguments, named):
    workspace = api.workspace(default_agent_profile_id=api.profile("Cheap")["id"])
    result = api.mcp("create_task", workspace_id=workspace["id"], **arguments)
    assert result["isError"]
    assert named in result["content"][0]["text"]
    assert api.tasks(workspace) == []


@pytest.mark.parametrize("token", ["", "wrong"])
def test_no_valid_token_no_answer(server, token):
    assert Client(server, token).send("POST", "/mcp", {})[0] == 401


def test_another_origin_is_refused(api):
    assert api.send("POST", "/mcp", {}, Origin="http://example.invalid")[0] == 403


@pytest.mark.parametrize(("policy", "model"), [("current_task", "demo-costly"), ("workspace_default", "demo-cheap")])
def test_an_agents_task_really_runs_on_what_the_users_choice_gives(api, policy, model):
    workspace = api.workspace(default_agent_profile_id=api.profile("Cheap", model="demo-cheap")["id"])
    api.patch("/user/settings", mcp_task_agent_profile_default=policy)
    costly = api.profile("Costly", model="demo-costly")
    parent = api.run(workspace, costly, tool("create_task", title="Child", prompt="@model", parent_id="self"))
    child = api.wait(api.tasks(workspace)[1])
    assert (child["parent_id"], child["base_branch"]) == (parent["id"], parent["branch"])
    assert [session["effective_model"] for session in api.sessions(child)] == [model]
    assert model in api.said(child)
