"""After stops, refusals and moves, the agent gets what the person last meant, on the profile that they chose."""

import pytest

from kandev.agents.services import update_profile
from kandev.checkouts import folders
from kandev.core.records import store, update
from kandev.errors import Refusal
from kandev.runner import turns
from kandev.runner.claims import claim_turns
from kandev.tasks import archiving, flow, messaging, opening
from kandev.tasks.create import create_task_for_agent
from tests.tasks.turns import begin, claim, prompts, refuse_model, run_turn


@pytest.fixture
def task(make_task, costly):
    return make_task(description="First", agent_profile_id=costly.pk, start_agent=True)


@pytest.fixture
def switchable(task):
    run_turn(task)
    store(task.latest_session, capabilities={"models": [{"id": "demo-cheap"}, {"id": "demo-costly"}]})
    return task


def test_retry_does_not_repeat_a_prompt_that_was_stopped(owner, task):
    begin(task)
    flow.stop_task(task)
    messaging.send_message(owner, task, "Second")
    refuse_model(task, "demo-costly")
    assert prompts(flow.start_task(owner, task)) == ["Second"]


def test_a_retry_that_is_refused_too_sends_the_prompt_once(owner, task):
    turns.fail(begin(task)[0], Refusal("The agent exited."))
    flow.start_task(owner, task)
    refuse_model(task, "demo-costly")
    assert prompts(flow.start_task(owner, task)) == ["First"]


def test_a_new_message_replaces_an_unsent_one_and_brings_the_subtasks_report(owner, caller):
    parent = caller.task
    begin(parent)
    child = create_task_for_agent(caller, title="Part", parent_id="self")
    messaging.send_message(owner, parent, "Stale")
    flow.stop_task(parent)
    run_turn(child)
    claim_turns()

    messaging.send_message(owner, parent, "Fresh")

    assert [text.split("\n")[0] for text in prompts(parent)] == ["Your subtasks have come to rest.", "Fresh"]
    assert (prompts(parent, "set_aside"), prompts(parent, "unsent")) == (["Stale"], [])


def test_going_on_with_the_tasks_own_profile_beats_the_steps(owner, make_task, cheap, costly, steps):
    update(steps["In Progress"], agent_profile=costly)
    task = flow.move_task(
        owner, make_task(agent_profile_id=cheap.pk, workflow_step_id=steps["Backlog"].pk), steps["In Progress"]
    )
    run_turn(task)
    messaging.continue_with(owner, task, cheap.pk, "More")
    assert [session.profile_name for session in task.sessions.all()] == ["Costly", "Cheap"]


def test_a_switch_that_an_edit_ends_says_so(switchable, owner, costly):
    messaging.steer(owner, switchable, model="demo-cheap")
    update_profile(owner, costly, auto_fallback=True)
    messaging.send_message(owner, switchable, "More")
    assert "switch to “demo-cheap” has ended" in switchable.messages.filter(type="warning").last().text


def test_a_switch_after_a_refusal_is_what_retry_runs(switchable, owner):
    messaging.send_message(owner, switchable, "More")
    refuse_model(switchable, "demo-costly")
    messaging.steer(owner, switchable, model="demo-cheap")
    assert flow.start_task(owner, switchable).latest_session.chosen_model == "demo-cheap"


def test_moving_a_queued_card_away_calls_off_its_start_but_not_a_message(owner, task, steps):
    assert flow.move_task(owner, task, steps["Backlog"]).state == "idle"
    assert (claim(task), prompts(task, "unsent"), opening.is_step_prompt_due(task)) == (None, [], True)
    messaging.send_message(owner, task, "Look at this")
    assert flow.move_task(owner, task, steps["Done"]).state == "queued"


def test_a_subtask_of_a_parent_that_is_only_starting_branches_from_it_until_that_is_deleted(repository, caller):
    parent = create_task_for_agent(caller, title="Epic")
    child = create_task_for_agent(caller, title="Part", parent_id=parent.pk)
    grandchild = create_task_for_agent(caller, title="Detail", parent_id=child.pk)
    named = create_task_for_agent(caller, title="Aside", parent_id=parent.pk, base_branch="main")

    folders.ensure_folder(child.checkout)
    folders.ensure_folder(named.checkout)
    folders.ensure_folder(grandchild.checkout)

    parent.refresh_from_db()
    assert (child.checkout.base_branch, grandchild.checkout.base_branch, named.checkout.base_branch) == (
        parent.checkout.branch,
        child.checkout.branch,
        "main",
    )
    archiving.delete_task(parent, force=True)
    child.refresh_from_db()
    assert child.checkout.base_branch == "main"


def test_deleting_a_blocker_in_the_admin_starts_what_waited(make_task, cheap, owner, client):
    blocker, task = make_task("First"), make_task(agent_profile_id=cheap.pk)
    task.blockers.add(blocker)
    assert flow.start_task(owner, task).state == "blocked"
    client.force_login(owner)
    client.post(f"/admin/tasks/task/{blocker.pk}/delete/", {"post": "yes"})
    task.refresh_from_db()
    assert task.state == "queued"


def test_a_message_after_a_refusal_follows_the_one_that_was_refused(owner, switchable, cheap):
    messaging.send_message(owner, switchable, "My comments")
    refuse_model(switchable, "demo-costly")
    assert prompts(messaging.continue_with(owner, switchable, cheap.pk, "Go on")) == ["My comments", "Go on"]


def test_a_fresh_context_lasts_where_the_step_names_the_tasks_own_profile(owner, make_task, steps, cheap):
    events = steps["In Progress"].events | {"on_enter": [{"type": "reset_agent_context"}, {"type": "auto_start_agent"}]}
    update(steps["In Progress"], agent_profile=cheap, events=events)
    update(steps["Review"], events={})
    task = make_task(agent_profile_id=cheap.pk, workflow_step_id=steps["Backlog"].pk)
    run_turn(flow.move_task(owner, task, steps["In Progress"]))
    messaging.send_message(owner, task, "More")
    assert task.sessions.count() == 1


def test_archiving_does_not_make_a_finished_turn_a_stopped_one(switchable):
    assert archiving.unarchive_task(archiving.archive_task(switchable)).latest_session.state == "idle"
