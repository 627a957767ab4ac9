"""What waits for a person: permissions, Cursor's questions and plans, and Kandev's own tool."""

import json
import sys
from pathlib import Path

import pytest

from tests.harness import eventually, tool

OPTIONS = [{"id": "pg", "label": "PostgreSQL"}, {"id": "lite", "label": "SQLite"}]
QUESTION = {"toolCallId": "t", "title": "Storage", "questions": [{"id": "db", "prompt": "Which?", "options": OPTIONS}]}
PARALLEL_AGENT = str(Path(__file__).with_name("parallel_agent.py"))


def frame(method, params):
    return "@frame " + json.dumps({"jsonrpc": "2.0", "id": 900, "method": method, "params": params})


@pytest.fixture
def run(api):
    workspace, profile = api.workspace(), api.profile("Plain")
    return lambda *lines: api.run(workspace, profile, *lines)


def waiting(api, task):
    return eventually(lambda: [one for one in api.messages(task, "permission", "question") if one["status"] == "open"])[
        0
    ]


def answer(api, task, **body):
    return api.send("POST", f"/api/v1/messages/{waiting(api, task)['id']}/answer", body)


def test_allowing_for_the_session_covers_that_kind_in_the_tasks_folder_only(api, run, tmp_path):
    task = run("@write a.txt 1", "@write b.txt 2", "@run make", f"@write {tmp_path}/outside.txt 3")
    answer(api, task, allow=True, for_session=True)
    assert waiting(api, task)["data"]["kind"] == "execute"
    answer(api, task, allow=False)
    assert answer(api, task, allow=True, for_session=True)[0] == 400
    answer(api, task, allow=False)
    api.wait(task, "idle")
    automatic = [one["data"]["answer"].get("automatic") for one in api.messages(task, "permission")]
    assert automatic == [None, "for_session", None, None]

    api.call("DELETE", f"/task-sessions/{api.sessions(task)[0]['id']}/allowed-scopes")
    api.post(f"/tasks/{task['id']}/messages", text="@write c.txt 4")
    assert "c.txt" in waiting(api, task)["text"]


def test_stop_answers_what_is_open(api, run):
    task = run("@write a.txt 1")
    request = waiting(api, task)
    api.post(f"/tasks/{task['id']}/stop")
    assert [one["status"] for one in api.messages(task, "permission")] == ["cancelled"]
    assert api.send("POST", f"/api/v1/messages/{request['id']}/answer", {"allow": True})[0] == 409


@pytest.mark.parametrize(
    ("method", "params", "body", "outcome"),
    [
        (
            "ask_question",
            QUESTION,
            {"selected": {"db": ["lite"]}},
            {"outcome": "answered", "answers": [{"questionId": "db", "selectedOptionIds": ["lite"]}]},
        ),
        ("ask_question", QUESTION, {"allow": False}, {"outcome": "skipped"}),
        ("create_plan", {"toolCallId": "t", "plan": "# Steps"}, {"allow": True}, {"outcome": "accepted"}),
        ("create_plan", {"toolCallId": "t", "plan": "# Steps"}, {"allow": False}, {"outcome": "rejected"}),
    ],
)
def test_cursor_gets_the_persons_answer(api, run, method, params, body, outcome):
    task = run(frame(f"cursor/{method}", params))
    assert task["state"] == "needs_input"
    assert answer(api, task, **body)[0] == 200
    assert json.dumps({"outcome": outcome}) in api.said(api.wait(task, "idle"))


def test_an_answer_must_fit_the_question(api, run):
    task = run(frame("cursor/ask_question", QUESTION))
    for selected in ({}, {"db": ["pg", "lite"]}, {"db": ["other"]}, {"other": ["pg"]}):
        assert answer(api, task, selected=selected)[0] == 400
    assert api.get(f"/tasks/{task['id']}")["state"] == "needs_input"


def test_a_question_through_the_tool_waits_in_the_inbox_and_its_answer_is_the_next_prompt(api, run):
    task = run(tool("ask_user_question", question="Which colour?", options=["Red", "Blue"]), "@say asked")
    assert (task["state"], api.said(task)) == ("needs_input", "asked")
    assert waiting(api, task) in api.get("/inbox")["requests"]
    answer(api, task, selected={"answer": ["2"]}, text="but dark")
    api.wait(task, "idle")
    assert api.messages(task, "user")[-1]["text"] == "You asked: Which colour?\n\nMy answer: Blue; but dark"
    assert task["id"] not in [one["id"] for one in api.get("/inbox")["tasks"]]


def test_a_plain_message_stands_for_an_answer(api, run):
    task = run(tool("ask_user_question", question="Which colour?"))
    api.post(f"/tasks/{task['id']}/messages", text="@say never mind")
    assert api.said(api.wait(task, "idle")) == "never mind"


def test_an_allowance_for_edits_covers_no_link_out_of_the_folder_and_no_settings(api, run, tmp_path):
    task = run("@write a.txt 1", "@write out/b.txt 2", "@write .claude/settings.json {}")
    (Path(task["worktree_path"]) / "out").symlink_to(tmp_path)
    answer(api, task, allow=True, for_session=True)
    for path in (f"{tmp_path}/b.txt", ".claude/settings.json"):
        assert waiting(api, task)["data"]["locations"] == [path]
        answer(api, task, allow=False)


def test_a_second_request_reaches_the_inbox_and_allowing_the_first_for_the_session_leaves_it_open(api, tmp_path):
    log = tmp_path / "answers"
    agent = api.post("/agents", name="Parallel", command=[sys.executable, "-IS", PARALLEL_AGENT, str(log)])
    task = api.start(api.workspace(), api.post(f"/agents/{agent['id']}/profiles", name="Parallel"))

    def in_inbox():
        return {
            one["text"]: one["id"] for one in api.get("/inbox?limit=1000")["requests"] if one["task_id"] == task["id"]
        }

    eventually(lambda: in_inbox().keys() == {"ls", "rm -rf build"})
    api.post(f"/messages/{in_inbox()['ls']}/answer", allow=True, for_session=True)
    eventually(log.exists)

    assert (list(in_inbox()), api.get(f"/tasks/{task['id']}")["state"]) == (["rm -rf build"], "needs_input")
    answer(api, task, allow=False)
    api.wait(task, "idle")
    assert log.read_text().splitlines() == ["ls: allow_once", "rm -rf build: reject_once"]
