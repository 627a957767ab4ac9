import re

import pytest
from kandev.sessions.states import end_session, set_state
from kandev.tasks.running import hold

from kandev.agents.launch.model_rule import ModelDecision
from kandev.runner.claims import claim_turns
from kandev.runner.launches import record_model
from kandev.sessions.models import Session, SessionState
from kandev.tasks.create import create_task
from kandev.tasks.models import Task, TaskState
from kandev.web.inbox import page as inbox
from tests.markup import squeezed


@pytest.fixture
def started(client, owner, workspace, make_profile):
    """Starts a task, and returns its session."""
    client.force_login(owner)
    profile = make_profile()

    def started(title="A", **fields):
        fields |= {"workspace_id": workspace.pk, "agent_profile_id": profile.pk, "start_agent": True}
        return create_task(owner, title=title, **fields).sessions.get()

    return started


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
        task.save()
    Task.objects.update(state=TaskState.FAILED)
    Task.objects.filter(title="B").update(state=TaskState.NEEDS_INPUT)
    # Those, the tasks, their checkouts and their requests.
    with django_assert_num_queries(7):
        groups = client.get("/inbox/").context["groups"]
    shown = [([task.title for task, *_ in group["items"]], group["more"]) for group in groups]
    assert shown == [(["B"], False), (["A", "C"], True)]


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
    end_session(started(), SessionState.FAILED, error=error, code="agent_exited")
    page = client.get("/inbox/").text
    assert "The agent exited.</p>" in page
    assert "Traceback" not in page


def test_what_asks_later_goes_below(client, started):
    oldest, older, newest = started("Oldest"), started("Older"), started("Newest")
    set_state(newest, SessionState.NEEDS_INPUT)
    end_session(older, SessionState.STOPPED)
    hold(older.task, "It would spend too much.", "budget")
    set_state(oldest, SessionState.NEEDS_INPUT)
    set_state(newest, SessionState.NEEDS_INPUT)  # it has waited all along
    assert re.findall(r"<h3><a [^>]+>(\w+)", client.get("/inbox/").text) == ["Newest", "Older", "Oldest"]


def test_the_repository_is_named_where_there_are_several(client, started, repository, request):
    set_state(started(), SessionState.NEEDS_INPUT)
    assert "<p>Shop · " in squeezed(client.get("/inbox/").text)
    request.getfixturevalue("second_repository")
    assert "<p>Shop / shop · " in squeezed(client.get("/inbox/").text)
