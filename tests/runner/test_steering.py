"""What a person can do from the composer."""

import base64
import json

import pytest

PNG = base64.b64encode(b"\x89PNG\r\n\x1a\n").decode()


@pytest.fixture
def log(tmp_path):
    return tmp_path / "prompts.jsonl"


def prompts(log):
    return [json.loads(line) for line in log.read_text().splitlines()]


def say(api, task, text, **more):
    api.post(f"/tasks/{task['id']}/messages", text=text, **more)
    return api.wait(task)


def test_a_switch_is_recorded_applies_from_the_next_turn_and_survives_a_resume(api, log):
    task = api.run(api.workspace(), api.profile("Strict", "--log", log, model="demo-cheap"), "@say one")
    assert api.send("POST", f"/api/v1/tasks/{task['id']}/switch", {"model": "demo"})[0] == 400
    api.post(f"/tasks/{task['id']}/switch", model="demo-costly", mode="auto")
    say(api, task, "@say two")
    api.post(f"/tasks/{task['id']}/stop")
    say(api, task, "@say three")
    assert [(one["model"], one["mode"]) for one in prompts(log)] == [
        ("demo-cheap", "ask"),
        *[("demo-costly", "auto")] * 2,
    ]
    assert [one["data"]["model"] for one in api.messages(task, "user")] == ["demo-cheap", "demo-costly", "demo-costly"]
    assert [one["data"]["code"] for one in api.messages(task, "warning")] == ["switched", "switched"]


def test_a_switch_that_the_agent_does_not_honour_sends_no_prompt(api, log):
    task = api.run(
        api.workspace(),
        api.profile("P", "--log", log, "--swap", "demo-costly=demo-cheap", auto_fallback=True),
        "@say one",
    )
    api.post(f"/tasks/{task['id']}/switch", model="demo-costly")
    assert say(api, task, "@say two")["state"] == "failed"
    assert len(prompts(log)) == 1


def test_a_queued_message_can_be_removed_until_it_is_sent(api):
    task = api.run(api.workspace(), api.profile("P"), "@write a.txt 1")
    removed, kept = (api.post(f"/tasks/{task['id']}/messages", text=f"@say {word}") for word in ("removed", "kept"))
    api.call("DELETE", f"/messages/{removed['id']}")
    api.post(f"/messages/{api.messages(task, 'permission')[0]['id']}/answer", allow=True)
    assert api.said(api.wait(task, "idle")) == "kept"
    assert api.send("DELETE", f"/api/v1/messages/{kept['id']}")[0] == 409


def test_images_reach_an_agent_that_takes_them_and_are_refused_for_one_that_does_not(api):
    workspace = api.workspace()
    task = api.run(workspace, api.profile("P"), "@say one")
    assert "2 images" in api.said(say(api, task, "Look", images=[PNG, PNG]))
    svg = base64.b64encode(b"<svg/>").decode()
    assert (
        "not a PNG"
        in api.send("POST", f"/api/v1/tasks/{task['id']}/messages", {"text": "", "images": [svg]})[1]["error"]
    )
    blind = api.run(workspace, api.profile("Blind", "--no-images"), "@say one")
    assert api.send("POST", f"/api/v1/tasks/{blind['id']}/messages", {"text": "Look", "images": [PNG]})[0] == 400


def test_another_profile_goes_on_in_a_new_session_that_is_handed_the_conversation(api, log):
    task = api.run(api.workspace(), api.profile("First"), "@say The key is under the mat.")
    other = api.profile("Second", "--log", log, model="demo-costly")
    api.wait(api.post(f"/tasks/{task['id']}/continue", agent_profile_id=other["id"], text="@say Taking over"))
    assert [session["profile_name"] for session in api.sessions(task)] == ["First", "Second"]
    assert "> The key is under the mat." in json.dumps(prompts(log))
    assert api.said(task) == "The key is under the mat.\nTaking over"


def test_a_stricter_mode_that_a_person_chose_outlasts_an_edit_of_the_profile(api, log):
    profile = api.profile("Free", "--log", log, mode="auto")
    task = api.run(api.workspace(), profile, "@say one")
    api.post(f"/tasks/{task['id']}/switch", mode="ask")
    api.patch(f"/agent-profiles/{profile['id']}", model="demo-costly")
    say(api, task, "@say two")
    assert [(one["model"], one["mode"]) for one in prompts(log)] == [("demo-cheap", "auto"), ("demo-costly", "ask")]
