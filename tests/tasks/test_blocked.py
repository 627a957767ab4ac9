"""A task that waits for another."""

import pytest

from kandev.projects import workflows
from kandev.tasks import archiving, blockers, flow, messaging
from tests.tasks.turns import claim, prompts


@pytest.fixture
def blocker(make_task, steps):
    return make_task("First", workflow_step_id=steps["Review"].pk)


@pytest.fixture
def blocked(owner, make_task, cheap, blocker):
    return flow.start_task(owner, blockers.add_blocker(make_task("Second", agent_profile_id=cheap.pk), blocker))


def state_of(task):
    """Read without the runner, whose own checks would hide a release that was missed."""
    task.refresh_from_db()
    return task.state


def test_a_message_waits_behind_the_tasks_prompt_until_the_blocker_is_done(owner, blocked, blocker, steps):
    assert messaging.send_message(owner, blocked, "Also this").status == "queued"
    assert (claim(blocked), blocked.state) == (None, "blocked")

    flow.move_task(owner, blocker, steps["Done"])

    assert (state_of(blocked), prompts(blocked)) == ("queued", ["Second", "Also this"])


def test_a_message_does_not_start_an_idle_task_that_has_a_blocker(owner, make_task, cheap, blocker):
    task = blockers.add_blocker(make_task(agent_profile_id=cheap.pk), blocker)
    messaging.send_message(owner, task, "Go")
    assert (claim(task), task.state, prompts(task)) == (None, "blocked", ["Go"])


def test_deleting_the_last_step_starts_what_waited_for_a_task_in_the_new_last(blocked, steps):
    workflows.delete_step(steps["Done"])
    assert state_of(blocked) == "queued"


def test_so_does_reordering_the_steps(blocked, steps):
    workflows.shift_step(steps["Backlog"], 1)
    assert state_of(blocked) == "blocked"
    workflows.shift_step(steps["Done"], -1)
    assert state_of(blocked) == "queued"


def test_a_blocked_task_still_waits_after_it_is_unarchived_and_then_starts(owner, blocked, blocker, steps):
    assert archiving.unarchive_task(archiving.archive_task(blocked)).state == "blocked"
    flow.move_task(owner, blocker, steps["Done"])
    assert (state_of(blocked), prompts(blocked)) == ("queued", ["Second"])


def test_an_archived_task_does_not_start_when_its_blocker_is_done_but_when_it_is_back(owner, blocked, blocker, steps):
    archiving.archive_task(blocked)
    flow.move_task(owner, blocker, steps["Done"])
    assert (claim(blocked), blocked.latest_session) == (None, None)
    assert (archiving.unarchive_task(blocked).state, prompts(blocked)) == ("queued", ["Second"])
