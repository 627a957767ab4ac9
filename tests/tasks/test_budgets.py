"""What a spent budget holds, and what lets it go on."""

import pytest

from kandev.acp.events import TurnResult
from kandev.preferences.services import settings_of, update_settings
from kandev.runner import turns
from kandev.tasks import approvals, flow, messaging
from kandev.tasks.create import create_task_for_agent
from kandev.tasks.opening import CONTINUE
from tests.tasks.turns import begin, claim, held_for, prompts, report_cost, run_turn


@pytest.fixture
def task(owner, make_task, cheap):
    update_settings(owner, task_budget_usd=1)
    return make_task(agent_profile_id=cheap.pk, start_agent=True)


@pytest.fixture
def held(owner, task):
    run_turn(task, cost_usd=1.5)
    messaging.send_message(owner, task, "One")
    task.refresh_from_db()
    assert (task.state, held_for(task)) == ("awaiting_approval", ["budget"])
    return task


def test_a_second_message_joins_the_first(owner, held):
    messaging.send_message(owner, held, "Two")
    assert claim(held) is None
    assert approvals.proposal_of(held).prompts == ["One", "Two"]
    assert (approvals.approve_task(owner, held).state, prompts(held)) == ("queued", ["One", "Two"])


def test_starting_after_a_rejection_asks_again(owner, held):
    assert (approvals.reject_task(owner, held).state, held_for(held)) == ("idle", [])
    assert (flow.start_task(owner, held).state, held_for(held)) == ("awaiting_approval", ["budget"])
    assert prompts(held) == ["One"]


@pytest.mark.parametrize("budget", [None, 2, "deleted"])
def test_removing_or_raising_the_budget_releases_the_task(owner, held, budget):
    if budget == "deleted":
        settings_of(owner).delete()
    else:
        update_settings(owner, task_budget_usd=budget)
    held.refresh_from_db()
    assert (held.state, held.approval_reason, prompts(held)) == ("queued", "", ["One"])


def test_a_hold_names_the_budget_as_it_is_now(owner, held):
    update_settings(owner, task_budget_usd=None, daily_budget_usd=1.25)
    held.refresh_from_db()
    assert held.approval_reason == "Your agents have spent $1.50 today, and your daily budget is $1.25."


def test_raising_the_limit_on_started_tasks_releases_as_many_as_fit(owner, caller):
    update_settings(owner, max_auto_started_tasks=1)
    for _ in range(3):
        create_task_for_agent(caller, title="Child")
    update_settings(owner, max_auto_started_tasks=2)
    assert [task.state for task in caller.task.created_tasks.all()] == ["queued", "queued", "awaiting_approval"]


@pytest.mark.parametrize(
    ("stop_reason", "outcome", "state", "queued"),
    [("end_turn", "completed", "idle", []), ("cancelled", "cancelled", "awaiting_approval", [CONTINUE])],
)
def test_only_a_turn_that_was_cut_off_needs_to_continue(task, stop_reason, outcome, state, queued):
    claimed, begun = begin(task)
    report_cost(begun, 1.5)
    assert turns.is_cancel_wanted(claimed, begun.turn.pk)

    turns.finish_turn(claimed, TurnResult(stop_reason))

    task.refresh_from_db()
    assert (task.turns.get().outcome, task.state, prompts(task)) == (outcome, state, queued)
