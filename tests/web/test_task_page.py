"""What a task's page and its card say: which profile runs and why, who wrote what, and what a turn cost."""

import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from kandev.acp.events import Usage
from kandev.core import records
from kandev.runner.metering import record_usage
from kandev.sessions.messages import current_revision
from kandev.tasks import flow, git_work, messaging
from kandev.tasks.create import create_task
from tests.markup import squeezed, words_of
from tests.tasks.turns import begin, finish, run_turn


@pytest.fixture
def read(client, owner):
    client.force_login(owner)
    return lambda task, part="": words_of(client.get(task.get_absolute_url() + part))


@pytest.fixture
def card(owner, steps):
    """In the backlog, with no profile picked."""
    return create_task(owner, title="Add a price", workflow_step_id=steps["Backlog"].pk)


@pytest.fixture
def started(owner, workspace, make_profile):
    return create_task(
        owner, title="A", workspace_id=workspace.pk, agent_profile_id=make_profile().pk, start_agent=True
    )


def test_a_card_with_no_profile_follows_the_defaults_on_every_page(client, owner, read, card, steps, make_profile):
    assert "none of these is set yet" in read(card) and "No profile is set yet" in read(card, "menu/")
    workflow = card.workflow_step.workflow
    for holder, source, name in ((workflow, "Workflow", "First"), (steps["In Progress"], "Workflow step", "Second")):
        records.update(holder, agent_profile=make_profile(name))
        runs = f"Runs on {name} · demo-cheap in “In Progress”"
        assert runs in read(card) and runs in read(card, "menu/")
        assert f"{source} {holder.name} {name} · demo-cheap Chosen" in read(card)
        assert f"Add a price {name} · demo-cheap" in words_of(client.get("/"))

    run_turn(flow.start_task(owner, card))
    assert "Second · demo-cheap Chosen" in read(card) and "Its next turn runs on" not in read(card)
    records.update(steps["In Progress"], agent_profile=None)
    assert "got the first of these that was set then" in read(card) and "Second · demo-cheap Chosen" in read(card)
    assert "Its next turn runs on First · demo-cheap, from the workflow." in read(card)
    assert "selected>The step&#x27;s, workflow&#x27;s or workspace&#x27;s" in client.get(f"/tasks/{card.pk}/edit/").text


def test_resume_names_the_model_that_was_switched_to(owner, read, started):
    begin(started)
    started.sessions.update(capabilities={"models": [{"id": "demo-costly"}]})
    messaging.steer(owner, started, model="demo-costly")
    flow.stop_task(started)
    assert "Resume Runs on Cheap · demo-costly" in read(started, "menu/")


def test_more_steps_and_turns_take_no_more_queries(client, owner, read, card, workspace, make_profile):
    def count():
        with CaptureQueriesContext(connection) as queries:
            read(card), read(card, "menu/")
        return len(queries)

    records.update(workspace, default_agent_profile=make_profile())
    run_turn(flow.start_task(owner, card))
    few = count()
    for number in range(4, 8):
        events = {"on_enter": [{"type": "auto_start_agent"}]}
        workspace.workflows.get().steps.create(name="More", position=number, events=events)
        messaging.send_message(owner, card, "Again")
        run_turn(card)
    assert count() == few
    assert read(card, "menu/").count("Starts the agent: Cheap") == 5


@pytest.mark.parametrize(("merging", "state"), [(True, "merging"), (False, "committing")])
def test_git_work_shows_on_the_card_in_the_filter_and_on_the_page(client, read, card, merging, state):
    with git_work.reserved(card, merging=merging):
        board = client.get("/", {"state": state}).text
        assert f'chip state {state}">{state.title()}' in board and f'value="{state}" selected' in board
        assert f"{state.title()}… A message that you send waits" in read(card)
        assert "/do/start/" not in client.get(f"/tasks/{card.pk}/menu/").text


def test_a_blocked_task_says_when_its_prompts_go_and_how_to_cancel(client, owner, read, card, started, workspace):
    records.update(workspace, default_agent_profile=started.agent_profile)
    card.blockers.add(started)
    flow.start_task(owner, card)
    messaging.send_message(owner, card, "In cents")
    text = read(card)
    assert "Add a price Queued Prompt: In cents Queued Remove" in text
    assert "Waits for A. When that is done, the agent gets what is queued. Cancel the start" in text
    client.post(f"/tasks/{card.pk}/do/stop/")
    assert "In cents Not sent" in read(card)


def test_authors_and_the_owner_are_named_only_where_there_are_several_users(client, owner, read, started, request):
    assert not any("Owner" in read(started, part) for part in ("", "edit/"))
    assert 'class="author"' not in client.get(started.get_absolute_url()).text
    member = request.getfixturevalue("member")
    started.workspace.members.add(member)
    messaging.send_message(member, started, "Mine")
    for part in ("", "messages/?after=0"):
        authors = re.findall(r'class="author">(\w+)', client.get(started.get_absolute_url() + part).text)
        assert sorted(authors) == ["member", owner.username]
    assert f"Owner{owner.username}" in read(started).replace(" ", "")
    client.post(f"/tasks/{started.pk}/edit/", {"owner_id": member.pk})
    assert "<dt>Owner</dt><dd>member</dd>" in squeezed(client.get(started.get_absolute_url()).text)


def test_a_member_cannot_give_a_task_to_an_admin(client, owner, member, workspace):
    workspace.members.add(member)
    client.force_login(member)
    task = create_task(member, title="Mine", workspace_id=workspace.pk)
    assert "The task was not saved" in client.post(f"/tasks/{task.pk}/edit/", {"owner_id": owner.pk}).text
    task.refresh_from_db()
    assert task.owner == member


def test_a_prompt_follows_its_turns_cost_and_how_it_ended(owner, read, started):
    def changes_from(action):
        revision = current_revision()
        action()
        return read(started, f"messages/?after={revision}")

    claim, begun = begin(started)
    assert "To Cheap · demo-cheap · $0.25" in changes_from(lambda: record_usage(begun.turn.pk, Usage(1, 9, 0.25)))
    finish(claim, begun)
    assert "Completed" not in read(started)
    messaging.send_message(owner, started, "More")
    _, begun = begin(started)
    assert "More To Cheap · demo-cheap · Cancelled" in changes_from(lambda: flow.stop_task(started))
    assert "demo-cheap · $0.50 · Cancelled" in changes_from(lambda: record_usage(begun.turn.pk, Usage(1, 9, 0.75)))
