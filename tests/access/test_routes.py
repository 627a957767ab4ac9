import pytest

from kandev.mcp.server import TOOLS
from tests.access.routes import RAW, ROUTES
from tests.access.rules import ADMIN, MEMBER, PUBLIC, RULES, USER, rule_for
from tests.everything import MARKER, body_schema

FORM_FIELDS = {
    "workspace": "workspace_id",
    "workflow": "workflow_id",
    "step": "step_id",
    "repository": "repository_id",
    "blocker": "blocker_id",
    "user": "user_id",
}
PAGES_THAT_TAKE_IDS = [
    *(("GET", page) for page in ("/", "/tasks/new/", "/usage/", "/usage/export/")),
    *(("POST", page) for page in ("/tasks/new/", "/tasks/add/")),
    *(("POST", f"/tasks/{{task_id}}/{action}/") for action in ("move", "place", "blockers", "blockers/remove")),
]


def shown(response):
    return f"{response.headers} {response.getvalue().decode(errors='replace')}".lower()


def routes(*rules):
    return [route for route in ROUTES if rule_for(*route) in rules]


def test_every_route_and_tool_has_a_rule_and_every_rule_a_use():
    everything = [*ROUTES, *((None, name) for name in (*RAW, *TOOLS))]
    assert [route for route in everything if not rule_for(*route)] == []
    assert {address for _, address in RULES} <= {address for _, address in everything}


@pytest.mark.parametrize("who", ["nobody", "agent"])
def test_nobody_and_an_agent_get_only_what_is_public(world, who):
    token = world.admins_agent if who == "agent" else ""
    for method, address in ROUTES:
        response = world.request(method, address, token=token)
        assert MARKER not in shown(response), (method, address)
        if rule_for(method, address) == PUBLIC:
            continue
        if address.startswith("/api/"):
            assert response.status_code == 401 or (response.status_code, method) == (405, "POST"), (method, address)
        else:
            assert response.get("Location", "").startswith(("/sign-in/", "/admin/")), (method, address)
    assert world.writes() == []


def test_an_outsider_is_refused_and_changes_nothing(world):
    wrong = []
    for method, address in routes(MEMBER, ADMIN):
        response = world.request(method, address, **world.outsider)
        if address.startswith("/admin/"):
            refused = response.get("Location", "").startswith("/admin/")
        else:
            refused = response.status_code in (404 if rule_for(method, address) == MEMBER else 403, 405)
        if not refused or MARKER in shown(response):
            wrong.append(f"{method} {address}: {response.status_code}")
    assert not wrong, "\n".join(wrong)
    assert world.writes() == []


def test_what_is_open_to_an_outsider_holds_nothing_of_others(world):
    for method, address in routes(PUBLIC, USER):
        with world.attempt():
            response = world.request(method, address, ids=world.own_ids, **world.outsider)
            assert response.status_code not in (401, 403) or rule_for(method, address) == PUBLIC, (method, address)
            assert not world.gives_away(shown(response)), (method, address)
            assert world.trespasses() == [], (method, address)


def test_an_outsider_cannot_name_the_records_of_others_beside_their_own(world):
    calls = [
        (route, name, world.ids[source]) for route in PAGES_THAT_TAKE_IDS for name, source in FORM_FIELDS.items()
    ] + [
        (route, name, world.ids[name])
        for route in routes(USER, MEMBER)
        for name in body_schema(*route)["properties"]
        if world.ids.get(name) in world.private
    ]
    calls += [(("GET", f"/api/v1/{name}"), "user", world.ids["user_id"]) for name in ("usage", "usage.csv")]
    calls.append((("POST", "/api/v1/workflows/{workflow_id}/reorder"), "step_ids", [world.ids["step_id"]]))
    for route, name, value in calls:
        with world.attempt():
            response = world.request(*route, ids=world.own_ids, values={name: value}, **world.outsider)
            assert MARKER not in shown(response), (route, name)
            assert world.trespasses() == [], (route, name)


def test_the_walk_asks_for_real_records_and_would_see_the_marker(world):
    for method, address in routes(MEMBER):
        if method == "GET" and not address.endswith(("/subagent/", "/patch")):  # the task has neither
            assert world.request(method, address, **world.admin).status_code != 404, address
    pages = ("history", "access", "notifications", "team", "workspaces", "utility-agents/{utility_id}/activity")
    for address in ("/", "/inbox/", "/usage/", "/api/v1/agent-profiles", *(f"/settings/{page}/" for page in pages)):
        assert MARKER in shown(world.request("GET", address, **world.admin)), address
