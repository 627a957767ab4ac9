"""A card with no picked profile runs each step on what the step, the workflow and the workspace then name."""

import pytest

from kandev.core.records import update
from kandev.tasks import flow, messaging
from kandev.tasks.next_turn import next_turn_on_start
from tests.tasks.turns import run_turn


def ran_on(task):
    return [turn.profile_name for turn in task.turns.all()]


@pytest.mark.parametrize("made", ["started", "started from Backlog", "moved from Backlog"])
def test_a_later_step_runs_on_the_workflows_profile_however_the_card_was_made(
    owner, make_task, steps, cheap, costly, made
):
    update(steps["Review"].workflow, agent_profile=cheap)
    update(steps["In Progress"], agent_profile=costly)
    update(steps["Review"], events={"on_enter": [{"type": "auto_start_agent"}]})
    task = make_task(start_agent=True) if made == "started" else make_task(workflow_step_id=steps["Backlog"].pk)
    if made == "started from Backlog":
        flow.start_task(owner, task)
    elif made == "moved from Backlog":
        flow.move_task(owner, task, steps["In Progress"])

    run_turn(task)
    run_turn(task)

    assert (ran_on(task), task.workflow_step, task.profile_source) == (["Costly", "Cheap"], steps["Review"], "workflow")


@pytest.mark.parametrize("had_one", [False, True])
def test_a_card_in_backlog_takes_a_workflow_profile_that_is_set_later(
    owner, make_task, workspace, steps, cheap, costly, had_one
):
    update(workspace, default_agent_profile=costly if had_one else None)
    task = make_task(workflow_step_id=steps["Backlog"].pk)

    update(workspace.workflows.get(), agent_profile=cheap)

    task.refresh_from_db()
    assert [(one["source"], one["profile_name"]) for one in task.profile_trace if one["won"]] == [("workflow", "Cheap")]
    assert next_turn_on_start(task).profile == cheap
    run_turn(flow.start_task(owner, task))
    assert ran_on(task) == ["Cheap"]


def test_a_picked_profile_stays_when_the_workflow_gets_one(owner, make_task, workspace, steps, cheap, costly):
    task = make_task(workflow_step_id=steps["Backlog"].pk, agent_profile_id=costly.pk)
    update(workspace.workflows.get(), agent_profile=cheap)
    run_turn(flow.start_task(owner, task))
    assert ran_on(task) == ["Costly"]


def test_a_step_keeps_the_profile_that_it_started_on(owner, make_task, workspace, steps, cheap, costly):
    update(steps["In Progress"], events={})
    update(workspace, default_agent_profile=costly)
    task = make_task(start_agent=True)
    run_turn(task)
    update(workspace.workflows.get(), agent_profile=cheap)
    messaging.send_message(owner, task, "More")
    run_turn(task)
    assert ran_on(task) == ["Costly", "Costly"]
