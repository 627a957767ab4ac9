"""The pages for held tasks, task trees, pausing and budgets."""

import json
import re
from html import unescape

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from kandev.accounts.credentials import issue_token
from kandev.preferences.services import settings_of, update_settings
from kandev.runner.claims import claim_turns
from kandev.sessions import prompts
from kandev.sessions.models import PromptKind, Status
from kandev.tasks import delegating
from kandev.tasks.caller import Caller
from kandev.tasks.create import create_task
from kandev.web.task import tree
from tests.markup import seen_in, squeezed, words_of
from tests.tasks.turns import record_turn


@pytest.fixture
def client(client, owner):
    client.force_login(owner)
    return client


@pytest.fixture
def make(owner, workspace, make_profile):
    profile = make_profile()

    def make(title, creator=None, start=False):
        fields = {"workspace_id": workspace.pk, "agent_profile_id": profile.pk, "start_agent": start}
        task = create_task(owner, title=title, **fields)
        if creator:
            task.creator, task.root_id = creator, creator.tree_id
            task.save(update_fields=["creator", "root_id"])
        return task

    return make


@pytest.fixture
def held(owner, make, make_profile):
    parent = make("Parent", start=True)
    child, caller = make("Child", parent), Caller(owner, parent.latest_session)
    free = make_profile("Free", auto_approve=True)
    delegating.update_task(caller, child.pk, agent_profile_id=free.pk, description="Do <b>it</b>")
    delegating.message_task(caller, child.pk, "And push")
    claim_turns()
    child.refresh_from_db()
    assert child.state == "awaiting_approval"
    return child


def ask_for_more(held):
    delegating.message_task(Caller(held.owner, held.creator.latest_session), held.pk, "And delete the rest")


def state_of(task):
    task.refresh_from_db()
    return task.state


def test_a_held_task_shows_exactly_what_approving_sends(client, held):
    for url in ("/inbox/", held.get_absolute_url()):
        text = client.get(url).text
        for words in ("Asked by", "Parent</a>, on Cheap", "approves its own", "Approved automatically", "And push"):
            assert words in text
        assert "<b>it" not in text
    shown = [unescape(one) for one in re.findall(r'to-send">([^<]*)', text)]
    assert len(shown) == 2
    client.post(f"/tasks/{held.pk}/do/approve/", {"seen": seen_in(client.get("/inbox/"))})
    assert [one.text for one in held.messages.filter(status=Status.QUEUED).order_by("sequence")] == shown


def test_approving_with_another_profile_needs_one(client, held, make_profile):
    url, other = f"/tasks/{held.pk}/approve/", make_profile("Other")
    assert "Choose a profile." in client.post(url).text
    client.post(url, {"agent_profile_id": other.pk, "seen": seen_in(client.get(url))})
    held.refresh_from_db()
    assert (held.state, held.latest_session.profile_name) == ("queued", "Other")
    assert "not waiting for approval" in client.post(url, {"agent_profile_id": other.pk}).text


def test_a_rejected_task_is_marked_and_says_that_it_would_ask_again(client, owner, held):
    seen = seen_in(client.get("/inbox/"))
    text = words_of(client.post(f"/tasks/{held.pk}/do/reject/", {"seen": seen}, follow=True))
    reason = "Compared with the agent that asked for it, the profile “Free” approves its own actions"
    assert f"Rejected by {owner.username}. {reason}" in text
    assert "It will ask for approval before it runs" in text
    assert "Runs on Free · demo-cheap, if you then approve" in text
    marked = ("/", held.get_absolute_url(), held.creator.get_absolute_url())
    assert all("Rejected</span>" in squeezed(client.get(url).text) for url in marked)

    client.post(f"/tasks/{held.pk}/do/start/")
    client.post(f"/tasks/{held.pk}/do/approve/", {"seen": seen_in(client.get("/inbox/"))})
    client.post(f"/tasks/{held.pk}/do/stop/")
    assert not any("Rejected</span>" in squeezed(client.get(url).text) for url in marked)
    assert f"Approved by {owner.username} just now {reason}" in words_of(client.get(held.get_absolute_url()))


def test_a_budget_says_what_approving_allows(client, owner, make):
    update_settings(owner, task_budget_usd=2, daily_budget_usd=9)
    record_turn(make("Dear", start=True), cost_usd=3)
    claim_turns()
    assert "spend $2.00 more" in client.get("/inbox/").text


@pytest.mark.parametrize(("typed", "saved"), [("2.5", 2.5), ("", None), ("0", 7), ("nan", 7), ("lots", 7)])
def test_a_budget_is_an_amount_or_empty(client, owner, typed, saved):
    update_settings(owner, task_budget_usd=7)
    client.post("/settings/task-actions/", {"task_budget_usd": typed, "baseline:task_budget_usd": "7"})
    assert settings_of(owner).task_budget_usd == saved


def test_the_task_tree_has_costs_and_stops_at_once(client, owner, make):
    root = make("Root", start=True)
    first, second = make("First", root, start=True), make("Second", root, start=True)
    below = make("Below", first, start=True)
    for task, usd in ((root, 1), (below, 0.5), (second, None)):
        record_turn(task, cost_usd=usd)
    response = client.get(root.get_absolute_url())
    tree = [(one.task.title, one.indent, one.task.cost_usd) for one in response.context["tree"]["branches"]]
    assert tree == [("First", 0, None), ("Below", 1, 0.5), ("Second", 0, None)]
    for words in ("Cost: not reported", "$1.50", "may be higher", "Stop all"):
        assert words in response.text
    assert "Stop all" not in client.post(f"/tasks/{root.pk}/do/stop-all/", follow=True).text
    assert claim_turns() == []


def test_a_wide_task_tree_is_bounded_and_takes_no_more_queries(client, make, monkeypatch):
    def look():
        with CaptureQueriesContext(connection) as queries:
            return client.get(root.get_absolute_url()).text, len(queries)

    monkeypatch.setattr(tree, "SHOWN", 3)
    root = make("Root")
    make("One", root, start=True)
    _, few = look()
    for number in range(4):
        make(f"Child {number}", root, start=True)
    text, many = look()
    assert many <= few
    assert "And 2 more" in text


def test_pausing_shows_everywhere_and_queued_tasks_say_why(client, owner, make):
    make("First", start=True)
    task = make("Second", start=True)
    client.post("/pause/")
    assert claim_turns() == []
    assert "Your agents are paused" in client.get("/settings/").text
    assert "Agents are paused" in client.get("/").text
    assert "number 2 in line. It waits because agents are paused" in squeezed(client.get(task.get_absolute_url()).text)
    headers = {"Authorization": f"Bearer {issue_token(owner, 'Test')[1]}"}
    listed = client.get(f"/api/v1/workspaces/{task.workspace_id}/tasks", headers=headers).json()["tasks"][1]
    assert client.get(f"/api/v1/tasks/{task.pk}", headers=headers).json() == listed | {"place_in_queue": 2}
    client.post("/pause/", {"resume": ""})
    assert "are paused" not in client.get("/").text
    assert len(claim_turns()) == 2


@pytest.mark.parametrize(
    ("kind", "data"),
    [(PromptKind.REPORT, {"subtask_ids": ["a"]}), (PromptKind.AGENT, {"sender_id": "a"}), (PromptKind.MESSAGE, {})],
)
def test_a_prompt_that_the_user_did_not_write_names_its_sender(client, make, kind, data):
    task = make("Task")
    prompts.add(task, kind, "Hello", **data)
    assert ('class="sender"' in client.get(task.get_absolute_url()).text) == bool(data)


def test_connecting_a_client_fills_in_a_token_once(client, owner):
    response = client.post("/settings/connect/", {"token_name": "Laptop"})
    secret, lines = response.context["secret"], [lines for *_, lines in response.context["clients"]]
    assert all(secret in one and re.search(r"http://\S+/mcp", one) for one in lines)
    headers = json.loads(lines[-1])["mcpServers"]["kandev"]["headers"]
    assert secret not in client.get("/settings/connect/").text
    client.logout()
    assert client.get("/api/v1/workspaces", headers=headers).status_code == 200


def test_approving_is_refused_when_the_task_changed_after_it_was_shown(client, owner, held):
    def approve(seen):
        client.post(f"/tasks/{held.pk}/do/approve/", {"seen": seen})
        return state_of(held)

    before = seen_in(client.get("/inbox/"))
    ask_for_more(held)
    assert (approve(before), approve("")) == ("awaiting_approval", "awaiting_approval")
    assert approve(seen_in(client.get("/inbox/"))) == "queued"


def test_so_is_approving_with_another_profile(client, held, make_profile):
    def approve(dialog):
        return client.post(f"/tasks/{held.pk}/approve/", {"agent_profile_id": other.pk, "seen": seen_in(dialog)})

    other = make_profile("Other")
    link = re.search(r'href="([^"]+)"[^>]*>Approve with another', client.get("/inbox/").text)[1]
    ask_for_more(held)
    refused = approve(client.get(link))
    assert (state_of(held), held.agent_profile.name) == ("awaiting_approval", "Free")
    assert "changed since you looked" in refused.text and "And delete the rest" in refused.text
    approve(refused)
    assert state_of(held) == "queued"


def test_so_is_an_api_call_that_asks_for_the_check(client, owner, held):
    def approve(seen):
        return client.post(f"{path}/approve", {"seen": seen}, "application/json", headers=headers).json()

    path, headers = f"/api/v1/tasks/{held.pk}", {"Authorization": f"Bearer {issue_token(owner, 'Test')[1]}"}
    before = client.get(f"{path}/approval", headers=headers).json()
    ask_for_more(held)
    assert approve(before["fingerprint"])["code"] == "changed"
    now = client.get(f"{path}/approval", headers=headers).json()
    assert now["prompts"][:-1] == before["prompts"] and "And delete the rest" in now["prompts"][-1]
    assert approve(now["fingerprint"])["state"] == "queued"
    assert client.get(f"{path}/approval", headers=headers).json()["code"] == "not_waiting"


def test_the_admins_action_shows_what_it_approves_and_holds_to_that(client, held):
    def act(page=None):
        shown = dict(re.findall(r'name="(seen-\w+|post)" value="(\w+)"', page.text)) if page else {}
        chosen = {"action": "approve", "_selected_action": [held.pk, held.creator_id]}
        return client.post("/admin/tasks/task/", chosen | shown, follow=True)

    asked = act()
    assert state_of(held) == "awaiting_approval"
    for words in ("And push", "Approved automatically", "not waiting for approval"):
        assert words in asked.text
    ask_for_more(held)
    assert "changed since you looked" in act(asked).text
    assert state_of(held) == "awaiting_approval"
    assert "Approved 1 task." in act(act()).text
    assert state_of(held) == "queued"


def test_a_budget_does_not_hide_that_a_task_gains_rights(client, owner, held):
    record_turn(held.creator, cost_usd=3)
    update_settings(owner, task_budget_usd=2)
    ask_for_more(held)
    assert "approves its own" in client.get("/inbox/").text
