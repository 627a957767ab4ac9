import pytest
from django.test import Client
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kandev.projects.models import Workspace
from tests.everything import SCHEMA, body_schema, least_body, one_of_everything

CALLS = [(verb.upper(), path) for path, verbs in SCHEMA["paths"].items() for verb in verbs if "events" not in path]


@pytest.fixture
def ids(owner, checkout):
    return one_of_everything(owner, checkout)


def test_every_call_needs_a_token_and_a_cookie_is_none(client, owner):
    client.force_login(owner)
    for method, path in CALLS:
        for headers in ({}, {"Authorization": "Bearer wrong"}):
            response = client.generic(method, path, headers=headers)
            assert (response.status_code, response.json()["code"]) == (401, "unauthorized"), path
            assert response["WWW-Authenticate"] == "Bearer"


@pytest.mark.parametrize("unknown", ["nothing", "%00", "9" * 30])
def test_an_unknown_id_is_not_found(as_owner, ids, unknown):
    for method, path in (call for call in CALLS if "{" in call[1]):
        address = path.format(**dict.fromkeys(ids, unknown))
        assert as_owner.send(method, f"{address}?path=x", least_body(method, path, ids))[0] == 404, path


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"nmae": "x"}, "nmae"),
        ({"name": None}, "name"),
        ({"name": 3}, "name"),
        ({"name": " "}, "name"),
        ({"name": "x" * 201}, "name"),
        ({"name": "a\0"}, "name"),
        ({"name": "\ud800"}, "name"),
        ({"auto_approve": "true"}, "auto_approve"),
        ({"auto_approve": 1}, "auto_approve"),
        ({"fallback_model": None}, "fallback_model"),
        ({"cli_flags": "--x"}, "cli_flags"),
        ({"command_prefix": "'open"}, "command_prefix"),
        ({"env_vars": [{"value": "x"}]}, "env_vars.0.key"),
        ({"env_vars": [{"key": "A B"}]}, "env_vars"),
    ],
)
def test_a_bad_field_is_named_and_nothing_is_saved(as_owner, make_profile, body, field):
    path = f"/agent-profiles/{make_profile().pk}"
    before = as_owner.get(path)

    answer = as_owner.refused(400, "PATCH", path, {"model": "other"} | body)

    assert answer["field"] == field and field in answer["error"]
    assert as_owner.get(path) == before


TEXT = st.sampled_from(["", " ", "x", "\0", "\ud800", "-x", "x" * 5000])
JSON = st.recursive(
    TEXT | st.sampled_from([None, True, -1, 2**70, 0.5]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT | st.just("key"), inner, max_size=2),
    max_leaves=3,
)
FIELDS = [(method, path, name) for method, path in CALLS for name in body_schema(method, path)["properties"]]


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(target=st.sampled_from(FIELDS), value=JSON)
def test_no_value_of_any_field_breaks_a_call(as_owner, ids, target, value):
    method, path, name = target
    status, answer = as_owner.send(method, path.format(**ids), least_body(method, path, ids) | {name: value})
    assert status == 200 or (status in (400, 404, 409) and answer["error"])


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b"null", b'"x"', b"\xff", b"[" * 100_000], ids=range(7))
def test_a_body_must_be_a_json_object(as_owner, body):
    assert "JSON object" in as_owner.refused(400, "POST", "/workspaces", body)["error"]
    assert not Workspace.objects.exists()


@pytest.mark.parametrize("path", ["/nothing", "/", "/workspaces/"])
def test_an_unknown_address(as_owner, path):
    assert as_owner.refused(404, "POST", path)["code"] == "not_found"


@pytest.mark.parametrize(("path", "allowed"), [("/workspaces", "GET, POST"), ("/openapi.json", "GET, HEAD")])
def test_a_wrong_method(as_owner, path, allowed):
    assert allowed in as_owner.refused(405, "PUT", path)["error"]


def test_a_crash_is_json_too(as_owner, monkeypatch):
    monkeypatch.setattr("kandev.preferences.services.settings_of", lambda user: 1 / 0)
    as_owner.http.raise_request_exception = False
    assert "division" not in as_owner.refused(500, "GET", "/user/settings")["error"]


def test_an_unknown_host_is_refused_in_json(db):
    response = Client().get("/api/v1/workspaces", headers={"Host": "elsewhere.invalid"})
    assert (response.status_code, response.json()["code"]) == (400, "invalid")
