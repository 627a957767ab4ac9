"""Which prompt a start sends, when the task has been moved, edited or stopped on the way."""

import pytest

from kandev.core.records import update
from kandev.errors import Refusal
from kandev.runner import turns
from kandev.tasks import archiving, blockers, editing, flow, messaging
from kandev.tasks.create import create_task_for_agent
from kandev.usage import totals
from tests.tasks.turns import begin, claim, finish, prompts, refuse_model, report_cost, run_turn


@pytest.fixture
def task(make_task, cheap):
    return make_task(description="Build it", agent_profile_id=cheap.pk, start_agent=True)


def test_the_prompt_of_a_step_that_the_task_left_during_a_turn_is_withdrawn(owner, task, steps):
    update(steps["Review"], prompt="Review it", events={"on_enter": [{"type": "auto_start_agent"}]})
    turn = begin(task)
    for name in ("Review", "Done"):
        flow.move_task(owner, task, steps[name])
    finish(*turn)
    task.refresh_from_db()
    assert (task.state, prompts(task), prompts(task, "sent")) == ("idle", [], ["Build it"])


def test_an_edit_while_the_agent_starts_is_sent(task):
    claimed = claim(task)
    editing.update_task(task, description="Build it well")
    assert turns.begin_turn(claimed, "acp-session", fresh=False).text == "Build it well"


def test_retry_leaves_out_a_failed_prompt_that_a_message_has_replaced(owner, task):
    turns.fail(begin(task)[0], Refusal("It broke."))
    messaging.send_message(owner, task, "No, leave it")
    refuse_model(task, "demo-cheap")
    assert prompts(flow.start_task(owner, task)) == ["No, leave it"]


def test_a_stop_keeps_the_first_prompt_ahead_of_a_message(owner, make_task, cheap):
    first, task = make_task("First"), make_task(description="Build it", agent_profile_id=cheap.pk)
    flow.start_task(owner, blockers.add_blocker(task, first))
    messaging.send_message(owner, task, "And test it")
    blockers.remove_blocker(flow.stop_task(task), first)
    assert prompts(flow.start_task(owner, task)) == ["Build it", "And test it"]


def test_a_report_that_crosses_the_start_of_the_next_turn_counts_once(owner, task):
    claimed, first = begin(task)
    messaging.send_message(owner, task, "Next")
    finish(claimed, first)
    _, second = begin(task)
    report_cost(first, 1.0)
    report_cost(second, 1.5)
    assert totals.spent_by_tree(task.pk) == 1.5


def test_a_parent_hears_of_a_subtask_that_is_deleted(caller):
    run_turn(caller.task)
    child = create_task_for_agent(caller, title="Part", parent_id="self")
    archiving.delete_task(child, force=True)
    [report] = prompts(caller.task)
    assert "“Part”" in report and "was stopped" in report
