import json

import pytest

from kandev.agents.models import AgentProfile
from kandev.core.bounds import MAX_ITEMS, MAX_JSON_VALUES, MAX_TEXT
from tests.everything import SCHEMA, body_schema

LONG, MANY = "x" * (MAX_TEXT + 1), ["x"] * (MAX_ITEMS + 1)
EMPTY_LISTS = b"[" + b"[]," * MAX_JSON_VALUES + b"[]]"


def test_every_field_of_every_body_has_a_bound_that_is_checked_first(as_owner):
    tried = 0
    for path, methods in SCHEMA["paths"].items():
        address = "/".join("1" if part.startswith("{") else part for part in path.split("/"))
        for method in methods:
            for name, field in body_schema(method.upper(), path).get("properties", {}).items():
                if field.get("type") != "boolean":
                    value = MANY if field.get("type") == "array" else LONG
                    status, answer = as_owner.send(method.upper(), address, {name: value})
                    assert status == 400, (method, path, name)
                    assert "Shorten it to" in answer["error"] or "at most" in answer["error"], (method, path, answer)
                    tried += 1
    assert tried > 100


def test_a_body_of_too_many_values_is_refused_unparsed(as_owner, task, monkeypatch):
    monkeypatch.setattr("ninja.parser.Parser.parse_body", lambda *_: pytest.fail("It was parsed."))
    answer = as_owner.refused(400, "POST", f"/tasks/{task['id']}/messages", b'{"images":%s}' % EMPTY_LISTS)
    assert "more than 20,000 values" in answer["error"]


def test_json_inside_a_text_is_only_text(as_owner, task):
    text = json.dumps([{"a": "\\"}] * 11_000)
    assert as_owner.post(f"/tasks/{task['id']}/messages", text=text)["text"] == text


def test_a_record_that_is_past_a_bound_stays_editable(as_owner, make_profile):
    profile = make_profile()
    AgentProfile.objects.filter(pk=profile.pk).update(cli_flags=MANY)
    changed = as_owner.patch(f"/agent-profiles/{profile.pk}", name="Renamed")
    assert (changed["name"], changed["cli_flags"]) == ("Renamed", MANY)


@pytest.mark.parametrize("text", ["[" * 5000, "9" * 5000, EMPTY_LISTS.decode()], ids=["deep", "number", "many"])
def test_the_admin_refuses_json_that_is_too_large(client, owner, text):
    client.force_login(owner)
    assert (
        "Enter valid JSON, of at most" in client.post("/admin/agents/agent/add/", {"name": "A", "command": text}).text
    )


def test_an_error_does_not_repeat_a_huge_name(as_owner):
    assert len(str(as_owner.refused(400, "POST", "/workspaces", {"name": "A", LONG: 1}))) < 1000
