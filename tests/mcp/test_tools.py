"""Every tool, used against a real server."""

from tests.harness import tool
from tests.mcp.names import TOOL_NAMES
from tests.mcp.test_server import with_sdk

AGENT_ONLY = {"step_complete_kandev", "ask_user_question_kandev"}


def test_the_sdks_client_uses_every_tool(api):
    workspace, profile, used = api.workspace(), api.profile("Plain"), set()
    here = {"workspace_id": workspace["id"]}

    async def journey(client):
        async def use(name, **arguments):
            used.add(f"{name}_kandev")
            result = await client.call_tool(f"{name}_kandev", arguments)
            assert result.is_error == (f"{name}_kandev" in AGENT_ONLY), result.content
            return result.structured_content

        async def ids(name, **arguments):
            total = (await use(f"list_{name}", limit=1, **arguments))["total"]
            pages = [await use(f"list_{name}", offset=start, **arguments) for start in range(0, total, 50)]
            return [row["id"] for page in pages for row in page[name]]

        assert workspace["id"] in await ids("workspaces")
        assert profile["id"] in await ids("agent_profiles")
        assert await ids("executor_profiles")
        assert await ids("workflows", **here) == [workspace["workflow"]["id"]]
        assert await ids("repositories", **here) == [workspace["repository"]["id"]]
        assert await ids("workflow_steps", workflow_id=workspace["workflow"]["id"]) == [*workspace["steps"].values()]

        new = here | {"agent_profile_id": profile["id"], "start_agent": False}
        task, blocker = await use("create_task", title="One", **new), await use("create_task", title="Two", **new)
        it = {"task_id": task["id"]}
        assert (await use("update_task", title="Renamed", **it))["title"] == "Renamed"
        assert (await use("add_task_dependency", blocker_id=blocker["id"], **it))["blocked_by"] == [blocker["id"]]
        assert (await use("list_related_tasks", **it))["blocked_by"][0]["title"] == "Two"
        assert (await use("remove_task_dependency", blocker_id=blocker["id"], **it))["blocked_by"] == []
        await use("message_task", text="@say Hello", **it)
        api.wait(task, "idle")
        assert {"type": "agent", "text": api.said(task)} in (await use("get_task_conversation", **it))["messages"]
        await use("stop_task", **it)
        assert api.sessions(task)[-1]["state"] == "stopped"
        done = workspace["steps"]["Done"]
        assert (await use("move_task", workflow_step_id=done, **it))["workflow_step_id"] == done
        assert (await use("archive_task", task_id=blocker["id"]))["archived"]
        assert await ids("tasks", **here) == [task["id"]]
        await use("step_complete")
        await use("ask_user_question", question="Which?")
        return {one.name for one in (await client.list_tools()).tools}

    assert with_sdk(api, journey) == used == TOOL_NAMES


def test_an_agent_asks_the_user_and_completes_its_step(api):
    lines = tool("step_complete"), tool("ask_user_question", question="Which?", options=["A", "B"])
    task = api.wait(api.start(api.workspace(), api.profile("Plain"), *lines), "needs_input")
    assert [question["text"] for question in api.messages(task, "question")] == ["Which?"]
    assert "The workflow goes on from there" in str([api.get(f"/messages/{one['id']}") for one in api.messages(task)])
