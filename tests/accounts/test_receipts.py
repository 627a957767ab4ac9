import json
import re
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import timedelta

import pytest
from django.db import OperationalError, connection
from django.db.models import F
from django.http import HttpResponse
from django.test import Client

from kandev.accounts import receipts
from kandev.accounts.credentials import issue_token
from kandev.accounts.models import Receipt, User
from kandev.agents.models import Agent, AgentProfile
from kandev.core import records
from kandev.projects.models import Invitation, Workspace
from kandev.tasks.models import Task
from kandev.utilities.models import Utility
from tests import harness
from tests.markup import post_forms


def caller(user):
    client = Client(headers={"Authorization": f"Bearer {issue_token(user, 'Tests')[1]}"})

    def post(path="/workspaces", key="one", **body):
        return client.post(f"/api/v1{path}", json.dumps(body), "application/json", headers={"Idempotency-Key": key})

    return post


@pytest.fixture
def post(owner):
    return caller(owner)


@pytest.fixture
def client(client, owner):
    client.force_login(owner)
    return client


def hidden(client, page, action=""):
    return next(form.hidden for form in post_forms(client.get(page).text) if form.action == action)


def age(**by):
    Receipt.objects.update(created_at=F("created_at") - timedelta(**by))


def test_a_key_belongs_to_one_user_and_one_request(post, member):
    assert post(name="Shop").json() == post(name="Shop").json()
    other = post(name="Blog")
    assert (other.status_code, other.json()["code"]) == (409, "key_reused")
    assert Workspace.objects.count() == 1
    assert caller(member)(name="Shop").status_code == 200
    assert Workspace.objects.count() == 2


@pytest.mark.parametrize("key", ["", "x" * 256])
def test_a_key_of_the_wrong_length_is_refused(post, key):
    assert post(key=key, name="Shop").status_code == 400
    assert not Workspace.objects.exists()


def test_a_refused_call_can_be_corrected(post):
    assert post(name="").status_code == 400
    assert post(name="Shop").status_code == 200


def test_receipts_expire(post):
    post(name="Shop")
    post(key="two", name="Blog")
    age(hours=25)
    assert "Idempotent-Replayed" not in post(name="Shop")
    assert (Workspace.objects.count(), Receipt.objects.count()) == (3, 1)


def test_a_stored_answer_opens_only_with_its_key(post):
    token = post("/user/tokens", key="my-own-key", name="CI").json()["token"]
    assert post("/user/tokens", key="my-own-key", name="CI").json()["token"] == token
    receipt = Receipt.objects.values().get()
    answer = bytes(receipt.pop("answer"))
    assert answer.startswith(b"gAAAA")  # Fernet's
    assert token.encode() not in answer
    assert "my-own-key" not in str(receipt)


def test_a_write_whose_process_died_is_not_run_again(post):
    post(name="Shop")
    Receipt.objects.update(answer=None, process=0)
    assert post(name="Shop").json()["code"] == "outcome_unknown"
    assert Workspace.objects.count() == 1


def refusing(statement, reason):
    def wrapper(execute, sql, *rest):
        if sql.startswith(statement):
            cause = sqlite3.OperationalError()
            cause.sqlite_errorname = reason
            raise OperationalError(reason) from cause
        return execute(sql, *rest)

    return connection.execute_wrapper(wrapper)


def test_an_answer_that_cannot_be_stored_still_arrives(transactional_db):
    post = caller(User.objects.create_user("ada"))
    with refusing('UPDATE "accounts_receipt"', "SQLITE_BUSY"):
        assert post(name="Shop").status_code == 200
    assert post(name="Shop").json()["code"] == "outcome_unknown"


@pytest.mark.parametrize(("reason", "status"), [("SQLITE_FULL", 200), ("SQLITE_BUSY", 503)])
def test_only_a_full_disk_lets_a_write_run_without_a_receipt(post, reason, status):
    with refusing('INSERT INTO "accounts_receipt"', reason):
        assert post(name="Shop").status_code == status


def test_a_repeat_waits_for_the_first_answer(transactional_db, monkeypatch):
    user = User.objects.create_user("ada")
    first, waiting = receipts.claim(user, "key", "request"), threading.Event()
    monkeypatch.setattr(receipts.time, "sleep", lambda _: waiting.set())

    def repeat():
        try:
            return receipts.claim(user, "key", "request")
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool:
        second = pool.submit(repeat)
        assert waiting.wait(20)
        first.finish(HttpResponse("Made"))
        assert second.result().response.content == b"Made"


def test_a_repeat_does_not_wait_for_ever(owner, monkeypatch):
    monkeypatch.setattr(receipts, "WAIT_SECONDS", 0)
    receipts.claim(owner, "key", "request")
    with pytest.raises(receipts.Conflict, match="still working"):
        receipts.claim(owner, "key", "request")


def test_repeats_at_once_make_one(request, tmp_path):
    """On PostgreSQL they go to two web processes, of their own: a second one changes the address in links."""
    with ExitStack() as stack:
        shared = connection.vendor == "postgresql"
        server = (
            stack.enter_context(harness.Kandev(tmp_path).migrated()) if shared else request.getfixturevalue("server")
        )
        callers = [api := server.client()]
        if shared:
            callers.append(harness.Client(stack.enter_context(server.sibling()), api.token))

        def send(number):
            headers = {"Idempotency-Key": "at-once"}
            return callers[number % len(callers)].send("POST", "/api/v1/workspaces", {"name": "At once"}, **headers)

        with ThreadPoolExecutor(8) as pool:
            answers = list(pool.map(send, range(8)))
        assert answers == [(200, answers[0][1])] * 8
        assert [one["name"] for one in api.get("/workspaces?limit=1000")["workspaces"]].count("At once") == 1


def test_reloading_team_shows_the_same_invitation(client):
    form = hidden(client, "/settings/team/") | {"name": "Ada"}
    links = [re.search(r"/invitation/[\w-]+/", client.post("/settings/team/", form).text)[0] for _ in range(2)]
    assert links[0] == links[1]
    assert Invitation.objects.count() == 1


@pytest.mark.parametrize("button", ["Add profile", "Duplicate", "Add agent", "Create utility"])
def test_a_double_tap_makes_one(client, make_profile, button):
    profile = make_profile()
    edit = f"/settings/agents/profiles/{profile.pk}/"
    model, page, action, fields = {
        "Add profile": (AgentProfile, f"/settings/agents/{profile.agent_id}/profiles/new/", "", {}),
        "Duplicate": (AgentProfile, edit, f"{edit}duplicate/", {}),
        "Add agent": (Agent, "/settings/agents/new/", "", {"command": "my-agent"}),
        "Create utility": (
            Utility,
            "/settings/utility-agents/new/",
            "",
            {"prompt": "Hi", "agent_profile": profile.pk},
        ),
    }[button]
    form, before = hidden(client, page, action) | fields | {"name": "Second"}, model.objects.count()
    first, second = (client.post(action or page, form) for _ in range(2))
    assert model.objects.count() == before + 1
    assert second["Location"] == first["Location"]
    # The browser drops the first answer, so the second must bring its message.
    assert second.cookies["messages"].value == first.cookies["messages"].value


def test_a_form_that_back_shows_again_sends_new_content_and_says_so_of_old(client, steps):
    client.post("/tasks/add/", {"step": steps["Backlog"].pk, "title": "First"})
    form = hidden(client, "/", "/tasks/add/")
    for title in ("One", "Two"):
        client.post("/tasks/add/", form | {"title": title})
    age(minutes=1)
    assert "You had sent this already" in client.post("/tasks/add/", form | {"title": "One"}, follow=True).text
    assert sorted(Task.objects.values_list("title", flat=True)) == ["First", "One", "Two"]


def test_a_refused_form_runs_once_what_stood_in_its_way_is_gone(client, workspace, make_profile):
    profile = make_profile()
    records.update(workspace, default_agent_profile=profile)
    records.update(profile, enabled=False)
    page = f"/tasks/new/?workflow={workspace.workflows.get().pk}"
    form = hidden(client, page, page) | {"title": "One", "description": "Do it"}
    assert client.post(page, form).status_code == 200
    records.update(profile, enabled=True)
    assert client.post(page, form).status_code == 302
    assert Task.objects.count() == 1


def test_the_admin_adds_once(client):
    page = "/admin/projects/workspace/add/"
    form = post_forms(client.get(page).text)[-1].hidden | {"name": "Shop"}
    assert [client.post(page, form).status_code for _ in range(2)] == [302, 302]
    assert Workspace.objects.count() == 1
