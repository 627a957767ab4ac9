import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from kandev.agents.launch.model_rule import ModelDecision
from kandev.core import records
from kandev.preferences.services import update_settings
from kandev.runner.claims import claim_turns
from kandev.runner.launches import record_model
from kandev.sessions.models import Ending, MessageType, Session
from kandev.tasks import messaging, requests, stopping
from kandev.tasks.caller import Caller
from kandev.tasks.create import create_task, create_task_for_agent
from kandev.tasks.models import Task, TaskState
from kandev.web.inbox import page as inbox
from tests.markup import squeezed, words_of
from tests.tasks.turns import begin, record_turn, run_turn


@pytest.fixture
def started(client, owner, workspace, make_profile):
    """Starts a task, and returns it in its first turn."""
    client.force_login(owner)
    update_settings(owner, max_running_agents=20)
    profile = make_profile()

    def started(title="A", user=owner):
        task = create_task(user, title=title, workspace_id=workspace.pk, agent_profile_id=profile.pk, start_agent=True)
        begin(task)
        task.refresh_from_db()
        return task

    return started


def ask_permission(task, text="Edit a.txt"):
    session = Session.objects.get(pk=task.latest_session_id)
    return requests.open_request(session, MessageType.PERMISSION, text, data={"scope": "edits"})


def test_the_inbox_takes_a_fixed_number_of_queries(
    client, owner, workspace, make_profile, monkeypatch, django_assert_num_queries
):
    client.force_login(owner)
    # The session, the user, the ids and the count in the header.
    with django_assert_num_queries(4):
        assert client.get("/inbox/").context["groups"] == []

    monkeypatch.setattr(inbox, "SHOWN", 2)
    profile = make_profile("Careful")
    for title in "ABCD":
        task = create_task(owner, workspace_id=workspace.pk, title=title, agent_profile_id=profile.pk)
        task.latest_session = Session.objects.create(task=task, agent_profile=profile)
        task.save(update_fields=["latest_session"])
    Task.objects.update(state=TaskState.FAILED)
    Task.objects.filter(title="B").update(state=TaskState.NEEDS_INPUT)
    # Those, the tasks, their checkouts and their requests.
    with django_assert_num_queries(7):
        groups = client.get("/inbox/").context["groups"]
    shown = [([task.title for task, *_ in group["items"]], group["more"]) for group in groups]
    assert shown == [(["B"], 0), (["A", "C"], 1)]


def test_a_model_refusal_is_shown_whole_but_for_its_address(client, owner, workspace, make_profile):
    client.force_login(owner)
    task = create_task(
        owner, workspace_id=workspace.pk, title="A", agent_profile_id=make_profile().pk, start_agent=True
    )
    [claim] = claim_turns()
    record_model(claim, ModelDecision("refused", "gone", ""), "The agent said: no\nsuch model. Change the model.")
    for url in ("/inbox/", task.get_absolute_url()):
        assert "no\nsuch model. Change the model.</p>" in client.get(url).text
        assert re.search(f"profiles/{task.agent_profile_id}/[^>]+>Edit the profile", client.get(url).text)


def test_an_error_is_shown_without_the_agents_output(client, started):
    error = "The agent exited.\n\nIts last output:\nTraceback"
    stopping.fail(started(), Ending.FAILED, error=error, code="agent_exited")
    page = client.get("/inbox/").text
    assert "The agent exited.</p>" in page
    assert "Traceback" not in page


def test_what_asks_later_goes_below(client, owner, started):
    oldest, older, newest = started("Oldest"), started("Older"), started("Newest")
    update_settings(owner, task_budget_usd=2)
    ask_permission(newest)
    record_turn(stopping.stop_task(older), cost_usd=3)
    messaging.send_message(owner, older, "This would spend too much")
    ask_permission(oldest)
    ask_permission(newest)  # it has waited all along
    assert re.findall(r"<h3><a [^>]+>(\w+)", client.get("/inbox/").text) == ["Newest", "Older", "Oldest"]


def test_the_repository_is_named_where_there_are_several(client, started, repository, request):
    ask_permission(started())
    assert "<p>Shop · " in squeezed(client.get("/inbox/").text)
    request.getfixturevalue("second_repository")
    assert "<p>Shop / shop · " in squeezed(client.get("/inbox/").text)


def test_more_approvals_and_requests_take_no_more_queries(client, owner, workspace, make_profile, started):
    def add_one_of_each():
        asking = started()
        ask_permission(asking), requests.ask_user(asking.latest_session, "Which?", [], multiple=False)
        caller, free = Caller(owner, asking.latest_session), make_profile(f"Free {asking.pk}", auto_approve=True)
        create_task_for_agent(caller, title="More rights", agent_profile_id=free.pk)
        dear = create_task(owner, workspace_id=workspace.pk, title="Follows the defaults", start_agent=True)
        run_turn(dear)
        record_turn(dear, cost_usd=3)
        messaging.send_message(owner, dear, "More")
        stopping.fail(started(), Ending.FAILED, error="It broke.", code="agent_exited")
        with CaptureQueriesContext(connection) as queries:
            return client.get("/inbox/").text.count("Approval needed"), len(queries)

    update_settings(owner, task_budget_usd=2)
    records.update(workspace, default_agent_profile=make_profile("Default"))
    (two, few), (four, many) = add_one_of_each(), add_one_of_each()
    assert (two, four, many) == (2, 4, few)


def test_a_question_is_there_while_its_turn_runs_and_after_a_pause(client, owner, started):
    task = started()
    requests.ask_user(task.latest_session, "Which colour?", ["Red"], multiple=False)
    for state in ("running", "queued"):
        task.refresh_from_db()
        assert task.state == state
        text = words_of(client.get("/inbox/"))
        assert "Inbox , 1 waiting" in text and "Waiting for your answer 1" in text and "Which colour?" in text
        assert "Has a question" in client.get("/").text
        client.post("/pause/")
        claim_turns()


def test_the_groups_add_up_to_the_badge_whoever_owns_the_tasks(client, owner, member, workspace, started, monkeypatch):
    monkeypatch.setattr(inbox, "SHOWN", 2)
    workspace.members.add(member)
    for user in (owner, member, member):
        task = started(user=user)
        messaging.send_message(owner, task, "I follow this")
        ask_permission(task)
    stopping.fail(started(), Ending.FAILED, error="It broke.", code="agent_exited")
    text = words_of(client.get("/inbox/"))
    for words in ("Inbox , 4 waiting", "for your answer 3", "1 more appears", "were interrupted 1"):
        assert words in text
    assert 'data-count="4"' in client.get("/inbox/count/").text
