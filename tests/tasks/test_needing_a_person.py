"""What reaches whose inbox and notifications."""

import pytest

from kandev.core.records import update
from kandev.errors import Refusal
from kandev.importers.workflow_yaml import shipped
from kandev.notifications.models import Event
from kandev.notifications.targets import add_target
from kandev.preferences.services import update_settings
from kandev.runner import turns
from kandev.tasks import editing, flow, inbox, messaging, requests, team
from kandev.tasks.create import create_task
from kandev.tasks.opening import CONTINUE
from tests.tasks.turns import begin, claim, finish, prompts, run_turn


def target_of(user):
    """Nothing is sent to it in this file."""
    return update(add_target(user, "json://127.0.0.1/hook"), **dict.fromkeys(Event.values, True))


def told(target):
    return [notification.title for notification in target.notifications.order_by("created_at")]


def open_requests(user):
    return list(inbox.requests_of(list(inbox.waiting_tasks(user))))


def fail(task):
    turns.fail(begin(task)[0], Refusal("It broke."))


def test_a_question_is_in_the_inbox_while_its_agent_goes_on(owner, caller):
    target = target_of(owner)
    begin(caller.task)
    question = requests.ask_user(caller.session, "Tabs?", [], multiple=False)
    caller.task.refresh_from_db()
    assert (caller.task.state, open_requests(owner), told(target)) == ("running", [question], ["Needs you: Parent"])


def test_a_pause_keeps_a_question_and_its_answer_is_sent_afterwards(owner, caller):
    task = caller.task
    begin(task)
    question = requests.ask_user(caller.session, "Tabs?", [], multiple=False)

    update_settings(owner, agents_paused=True)

    assert (claim(task), task.state, open_requests(owner)) == (None, "queued", [question])
    requests.answer_question(owner, question, accept=True, selected={}, text="Spaces")
    update_settings(owner, agents_paused=False)
    assert (bool(claim(task)), prompts(task)) == (True, [CONTINUE, "You asked: Tabs?\n\nMy answer: Spaces"])


def test_a_question_still_waits_when_the_paused_turn_has_finished(owner, caller):
    task = caller.task
    begin(task)
    question = requests.ask_user(caller.session, "Tabs?", [], multiple=False)
    update_settings(owner, agents_paused=True)
    claim(task)
    update_settings(owner, agents_paused=False)
    finish(*begin(task))
    task.refresh_from_db()
    assert (task.state, open_requests(owner)) == ("needs_input", [question])


@pytest.mark.parametrize(("template", "heading"), [("plan-first", "Needs you"), (shipped.DEFAULT, "Finished")])
def test_a_plan_notifies_as_needing_you(owner, make_task, workspace, cheap, template, heading):
    target, workflow = target_of(owner), shipped.create_workflow(workspace, name="Second", template=template)
    task = make_task(workflow_id=workflow.pk, agent_profile_id=cheap.pk, start_agent=True)
    run_turn(task)
    assert (told(target), task in inbox.waiting_tasks(owner)) == ([f"{heading}: A task"], heading == "Needs you")


@pytest.mark.parametrize("how", ["start", "message"])
def test_whoever_starts_anothers_card_is_told_when_it_needs_them(owner, member, workspace, make_task, cheap, how):
    workspace.members.add(member)
    owners, members = target_of(owner), target_of(member)
    fail(make_task("Untouched", agent_profile_id=cheap.pk, start_agent=True))
    task = make_task(agent_profile_id=cheap.pk)
    if how == "start":
        flow.start_task(member, task)
    else:
        messaging.send_message(member, task, "Go")

    fail(task)

    assert (list(inbox.waiting_tasks(member)), told(members)) == ([task], ["Failed: A task"])
    assert (task in inbox.waiting_tasks(owner), told(owners)[-1]) == (True, "Failed: A task")


@pytest.mark.parametrize("change", [{"workspaces": []}, {"is_active": False}])
def test_a_member_who_left_is_told_no_more_and_the_admin_is(owner, member, workspace, cheap, change):
    workspace.members.add(member)
    owners, members = target_of(owner), target_of(member)
    task = create_task(member, title="Theirs", workspace_id=workspace.pk, agent_profile_id=cheap.pk, start_agent=True)
    fail(task)
    assert (list(inbox.waiting_tasks(owner)), told(owners)) == ([], [])

    team.change_user(owner, member, **change)

    assert list(inbox.waiting_tasks(owner)) == [task]
    fail(flow.start_task(owner, editing.update_task(task, title="Written afterwards")))
    assert (told(members), told(owners)) == (["Failed: Theirs"], ["Failed: Written afterwards"])
    assert not (member.is_active and inbox.waiting_tasks(member))
