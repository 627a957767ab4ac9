import json
import sys

import pytest

from kandev.acp.frames import MAX_FRAME_MB
from tests.frames import chunk, cursor_call, cursor_task, update

# The demo agent, with script lines for what is too large to put in a prompt.
LOUD_AGENT = """
import sys
from kandev.demo.script import COMMANDS
COMMANDS["@huge"] = lambda turn, line: COMMANDS["@frame"](turn, line[7:].replace("HUGE", "word " * 2**21))
COMMANDS["@flood"] = lambda turn, mb: sys.stderr.write("noise\\n" * (int(mb) * 2**20 // 6))
COMMANDS["@endless"] = lambda turn, mb: turn.session.wire.write("x" * int(mb) * 2**20)
import kandev.demo.__main__
"""
SIGN_IN = """
from django.test import Client
from kandev.accounts.users import ensure_owner
client = Client()
client.force_login(ensure_owner())
print(client.session.session_key)
"""


@pytest.fixture(scope="module")
def place(_owner_client):
    api, _ = _owner_client
    agent = api.post("/agents", name="Loud agent", command=[sys.executable, "-c", LOUD_AGENT])
    return api.workspace(), api.post(f"/agents/{agent['id']}/profiles", name="Loud")


def test_lines_that_make_no_sense_are_passed_over(api, place):
    odd = ["not JSON", '{"cut": ', "[1, 2]", "null", "[" * 5000, json.dumps({"jsonrpc": "2.0", "id": 999, "result": 1})]
    lines = [*(f"@raw {line}" for line in odd), update("unheard_of"), update("tool_call", toolCallId=7), "@flood 5"]
    task = api.run(*place, "@say before", *lines, "@say after")
    assert (task["state"], [message["text"] for message in api.messages(task)[1:]]) == ("idle", ["before", "after"])


def test_an_update_for_a_call_that_was_never_announced_is_a_call(api, place):
    task = api.run(*place, update("tool_call_update", toolCallId="t", title="Late", status="failed"))
    assert [(call["text"], call["status"]) for call in api.messages(task, "tool_call")] == [("Late", "failed")]


def test_nul_and_lone_surrogates_are_fixed(api, place):
    bad = "a\0b\ud800"
    task = api.run(*place, chunk(bad), cursor_call(), cursor_task(description=bad, prompt=bad))
    assert [message["text"] for message in api.messages(task)[1:]] == ["ab\ufffd"] * 2


def test_frames_of_ten_megabytes_are_kept_and_the_page_stays_small(api, place):
    call = update("tool_call", toolCallId="c", title="HUGE", rawInput={"command": "HUGE"})
    huge = (chunk("HUGE"), call, cursor_task(description="HUGE", prompt="HUGE", model="HUGE"))
    task = api.run(*place, *(f"@huge {line}" for line in huge), cursor_call())
    assert task["state"] == "idle"
    assert sum(len(message["text"]) for message in api.messages(task, "agent")) == 10 * 2**20
    cookie = f"kandev_session={api.server.python(SIGN_IN).strip()}"
    status, html = api.send("GET", f"/tasks/{task['id']}/", Cookie=cookie)
    assert (status, "subagent-head" in html, len(html) < 300_000) == (200, True, True)


@pytest.mark.parametrize(
    ("line", "cause"), [(f"@endless {MAX_FRAME_MB + 1}", f"more than {MAX_FRAME_MB} MB"), ("@exit 3", "code 3")]
)
def test_a_fatal_fault_names_its_cause_and_keeps_what_was_said(api, place, line, cause):
    task = api.run(*place, "@say before", cursor_call(), line)
    assert (task["state"], api.said(task)) == ("failed", "before")
    assert cause in api.sessions(task)[0]["error"]
    assert api.messages(task, "subagent")[0]["subagent"]["status"] == "cancelled"
