import json
import sys
from datetime import UTC, datetime

import pytest

from kandev.acp.frames import MAX_FRAME_MB
from tests.frames import chunk, cursor_call, cursor_task, update

# The demo agent, with script lines for what is too large to put in a prompt.
LOUD_AGENT = """
import sys
from kandev.demo.script import COMMANDS
COMMANDS["@huge"] = lambda turn, line: COMMANDS["@frame"](turn, line[7:].replace("HUGE", "word " * 2**21))
COMMANDS["@flood"] = lambda turn, mb: sys.stderr.write("noise\\n" * (int(mb) * 2**20 // 6))
COMMANDS["@log"] = lambda turn, line: print(line, file=open("/dev/stderr", "a"), flush=True)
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


def test_an_error_that_is_first_sent_as_the_answer_is_only_an_error(api, place):
    limit = "You've hit your 5-hour limit · resets 5pm"
    task = api.run(*place, "@say I have begun the work", f"@say {limit}", f"@fail Internal error: {limit}")
    [error] = api.messages(task, "error")
    assert (task["state"], api.said(task)) == ("failed", "I have begun the work")
    assert error["text"].startswith(f"Loud agent reported an error: {limit}. Retry")


def test_a_fallback_that_gemini_only_logs_cancels_the_turn_of_a_strict_profile(api, place):
    workspace, loud = place
    strict = api.post(f"/agents/{loud['agent_id']}/profiles", name="Strict and loud", model="demo-costly")
    now = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S}.000Z"
    logged = f"@log [{now}] [LOG] Model fallback activated: switching from {{}} to {{}}"
    lines = [logged.format("helper", "other"), "@sleep 0.1", logged.format("unknown", "flash"), "@sleep 20"]
    [session] = api.sessions(api.run(workspace, strict, *lines))
    assert (session["model_outcome"], "switched to “flash”" in session["error"]) == ("refused", True)
