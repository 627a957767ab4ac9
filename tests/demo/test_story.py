import json
import socket
import subprocess
import sys
import threading

import pytest
import uvicorn
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from kandev.acp.events import Plan
from kandev.agents.launch.spec import McpEndpoint
from kandev.demo import shop
from kandev.utilities.builtins import BUILTINS
from kandev.utilities.prompts import fill

SAMPLE_PROMPT = shop.prompt_for(shop.BASKET)
REPORT = "Your subtasks have come to rest.\n\n“Review the discount's edge cases” (id 1) finished its turn."


@pytest.fixture
def mcp():
    """A real MCP server with one tool: its endpoint, the calls that it got, and the credentials that came."""
    server, calls, credentials = MCPServer("kandev"), [], set()

    @server.tool()
    def create_task_kandev(title: str, prompt: str = "", parent_id: str = "", agent_profile_id: str = "") -> str:
        if not title:
            raise ToolError("Give a title.")
        calls.append({"prompt": prompt, "parent_id": parent_id, "agent_profile_id": agent_profile_id})
        return json.dumps({"agent_profile_name": "Cheap", "model": "demo-cheap", "profile_source": "workspace"})

    app = server.streamable_http_app(stateless_http=True, json_response=True)

    async def recording(scope, receive, send):
        credentials.update(value for name, value in scope.get("headers", []) if name == b"authorization")
        await app(scope, receive, send)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        web = uvicorn.Server(uvicorn.Config(recording, log_config=None))
        thread = threading.Thread(target=web.run, args=[[listener]])
        thread.start()
        yield McpEndpoint(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", "t0ken"), calls, credentials
        web.should_exit = True
        thread.join()


def test_the_sample_story(demo, mcp):
    endpoint, calls, credentials = mcp
    for name, content in shop.FILES.items():
        (demo.folder / name).write_text(content)
    demo.start(model="demo-costly", mcp=endpoint)
    demo.prompt(SAMPLE_PROMPT)

    [call] = calls
    assert (call["parent_id"], call["agent_profile_id"], credentials) == ("self", "", {b"Bearer t0ken"})
    assert "**Cheap** and the model `demo-cheap`, because it is the workspace's default" in demo.said
    assert [request.call.title for request in demo.requests] == ["Write basket.py"]
    assert {entry.status for entry in demo.of(Plan)[-1].entries} == {"completed"}
    check = "import basket, unittest; assert basket.total([250, 750], 'WELCOME10') == 900; unittest.main('test_basket')"
    subprocess.run([sys.executable, "-c", check], cwd=demo.folder, check=True)

    demo.prompt(REPORT)
    for words in ("The review is back", "**Review changes**", "**Merge**", "**Why this profile?**"):
        assert words in demo.said
    demo.prompt("Please address these comments on your changes.\n\nbasket.py:3\n> DISCOUNTS\n\nRename it")
    assert "Your comments reached me" in demo.said
    assert "You wrote" not in demo.said

    demo.start(model="demo-cheap")
    demo.prompt(call["prompt"])
    assert "I'm running on `demo-cheap`" in demo.said


def test_the_story_says_so_when_the_card_and_the_edit_are_refused(demo):
    demo.answer = "reject"
    demo.start()
    demo.prompt(SAMPLE_PROMPT)
    assert "did not create the card" in demo.said
    assert "`basket.py` is as it was." in demo.said
    assert not (demo.folder / "basket.py").exists()
    demo.prompt(REPORT)
    assert "**Merge**" not in demo.said

    demo.answer = "allow"
    demo.prompt("Try again")
    assert "WELCOME10" in (demo.folder / "basket.py").read_text()
    assert "**Merge**" in demo.said


@pytest.mark.parametrize(
    ("utility", "answer"),
    [("code-review", "basket.py:7: "), ("commit-message", "Add a discount code"), ("commit-description", "The code")],
)
def test_as_a_utility_it_writes_about_the_sample_and_does_not_play_it(demo, utility, answer):
    task = {"task_title": "Add a discount code to the basket", "task_description": SAMPLE_PROMPT}
    demo.start()
    demo.prompt(fill(BUILTINS[f"builtin-{utility}"].prompt, task))
    assert demo.said.startswith(answer)
    assert demo.requests == []


def test_a_tools_refusal_is_a_failed_call(demo, mcp):
    demo.start(mcp=mcp[0])
    demo.prompt('@tool create_task_kandev {"title": ""}')
    assert demo.calls[0].status == "failed"
    assert "Give a title." in demo.calls[0].output


def test_a_plain_prompt_is_told_that_the_agent_is_scripted(demo):
    demo.start()
    demo.prompt("@maria please fix the login")
    for words in ("I follow a script", "`demo-cheap`", "> @maria please fix the login"):
        assert words in demo.said


def test_it_writes_unasked_in_auto_mode(demo):
    demo.start(mode="auto")
    demo.prompt(r"@write docs/a.txt one\ntwo")
    assert (demo.folder / "docs/a.txt").read_text() == "one\ntwo"
    assert demo.requests == []


def test_a_repository_cannot_shadow_its_code(demo):
    (demo.folder / "argparse.py").write_text("raise SystemExit(9)")
    assert demo.start().effective == "demo-cheap"
