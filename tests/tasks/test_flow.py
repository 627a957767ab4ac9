import pytest

from kandev.core.records import update
from kandev.errors import Invalid, Refusal
from kandev.runner import turns
from kandev.tasks import archiving, blockers, editing, flow, messaging
from tests.tasks.turns import begin, claim, finish, prompts


@pytest.fixture
def blocked(owner, make_task, cheap):
    task = make_task(agent_profile_id=cheap.pk)
    task.blockers.add(make_task("First"))
    return flow.start_task(owner, task)


def test_a_profile_that_a_person_just_picked_takes_their_next_message(owner, make_task, steps, cheap, costly):
    update(steps["In Progress"], agent_profile=costly)
    task = make_task(workflow_step_id=steps["Review"].pk)
    editing.update_task(task, agent_profile_id=cheap.pk)
    assert messaging.send_message(owner, task, "Go").session.agent_profile == cheap


def test_starting_a_card_with_no_picked_profile_is_like_moving_it(owner, make_task, workspace, steps, cheap, costly):
    update(workspace, default_agent_profile=cheap)
    update(steps["In Progress"], agent_profile=costly)
    task = flow.start_task(owner, make_task(workflow_step_id=steps["Backlog"].pk))
    assert (task.workflow_step, task.latest_session.agent_profile) == (steps["In Progress"], costly)


@pytest.mark.parametrize(("finished", "expected"), [(False, ["A", "B"]), (True, ["B"])])
def test_retry_sends_the_prompt_that_failed_and_those_behind_it(owner, make_task, cheap, finished, expected):
    task = make_task(description="A", agent_profile_id=cheap.pk, start_agent=True)
    claimed, begun = begin(task)
    messaging.send_message(owner, task, "B")
    if finished:
        finish(claimed, begun)
        claimed = claim(task)
    turns.fail(claimed, Refusal("It broke."))
    assert prompts(flow.start_task(owner, task)) == expected


def test_moving_a_queued_task_about_queues_its_prompt_once(owner, make_task, steps, cheap, costly):
    update(steps["In Progress"], agent_profile=costly)
    task = make_task(description="A", agent_profile_id=cheap.pk, start_agent=True)
    for name in ("Backlog", "In Progress"):
        flow.move_task(owner, task, steps[name])
    assert prompts(task) == ["A"]


def test_moving_a_blocked_task_away_calls_off_its_start(owner, blocked, steps):
    flow.move_task(owner, blocked, steps["Done"])
    flow.move_task(owner, blocked.blockers.get(), steps["Done"])
    blocked.refresh_from_db()
    assert (blocked.state, blocked.latest_session) == ("idle", None)


def test_an_archived_blocker_blocks_no_longer(blocked):
    archiving.archive_task(blocked.blockers.get())
    blocked.refresh_from_db()
    assert (blocked.state, prompts(blocked)) == ("queued", ["A task"])


def test_a_cycle_of_blockers_is_refused_and_removing_the_last_blocker_starts_the_task(blocked, make_task):
    first, earlier = blocked.blockers.get(), make_task("Earlier")
    blockers.add_blocker(first, earlier)
    for task, blocker in [(earlier, blocked), (first, first)]:
        with pytest.raises(Invalid, match="wait"):
            blockers.add_blocker(task, blocker)
    assert blockers.remove_blocker(blocked, first).state == "queued"


def test_a_column_keeps_its_order_however_often_a_card_is_dropped_in_one_gap(owner, make_task, steps):
    backlog = steps["Backlog"]
    last, one, other, first = (make_task(workflow_step_id=backlog.pk) for _ in range(4))
    for _ in range(40):
        flow.drop_task(owner, one, backlog, first)
        flow.drop_task(owner, other, backlog, first)
    assert list(backlog.tasks.order_by("position")) == [first, other, one, last]
    assert len(set(backlog.tasks.values_list("position"))) == 4


def test_tasks_that_wait_for_each_others_full_step_change_places(make_task, steps):
    doing, review = steps["In Progress"], steps["Review"]
    update(doing, wip_limit=1, events={"on_turn_complete": [{"type": "move_to_next"}]})
    update(review, wip_limit=1, events={"on_turn_complete": [{"type": "move_to_previous"}]})
    one, other = (make_task(workflow_step_id=step.pk) for step in (doing, review))
    for task in (one, other):
        flow.complete_turn(task)
    assert (review.tasks.get(), doing.tasks.get()) == (one, other)
