"""A step's profile, a move, a switch or a copy hides no gain of rights."""

import pytest

from kandev.core.records import store, update
from kandev.tasks import approvals, delegating, flow, git_work, messaging, notifying
from kandev.tasks.create import create_task_for_agent, duplicate_task
from tests.tasks.turns import begin, finish, held_for, run_turn


@pytest.fixture
def freer(make_profile):
    return make_profile("Freer", auto_approve=True)


@pytest.fixture
def reviewed(owner, caller, steps, cheap, freer):
    """A freer task that was approved once, and now rests in a step that names a harmless profile."""
    update(steps["Review"], agent_profile=cheap)
    child = approvals.approve_task(owner, create_task_for_agent(caller, title="Part", agent_profile_id=freer.pk))
    run_turn(child)
    assert child.active_profile == cheap
    return child


def is_held(task):
    return (task.state, held_for(task)) == ("awaiting_approval", ["rights"])


def test_a_move_through_a_step_with_a_harmless_profile_clears_nothing(owner, caller, steps, cheap, freer):
    update(steps["Review"], agent_profile=cheap)
    child = create_task_for_agent(caller, title="Part", agent_profile_id=freer.pk, start_agent=False)
    delegating.move_task(caller, child.pk, steps["Review"])
    assert is_held(flow.move_task(owner, child, steps["In Progress"]))


def test_a_message_that_moves_the_task_to_a_freer_step(caller, steps, freer):
    update(steps["In Progress"], agent_profile=freer)
    child = create_task_for_agent(caller, title="Part", workflow_step_id=steps["Review"].pk, start_agent=False)
    assert is_held(delegating.message_task(caller, child.pk, "Go"))


def test_a_message_that_brings_the_tasks_own_profile_back(caller, reviewed):
    assert is_held(delegating.message_task(caller, reviewed.pk, "Go"))


def test_a_new_prompt_for_when_the_tasks_own_profile_is_back(owner, caller, steps, reviewed):
    delegating.update_task(caller, reviewed.pk, description="Something else")
    assert is_held(flow.move_task(owner, reviewed, steps["In Progress"]))


def test_going_on_with_the_profile_that_the_agent_asked_for(owner, caller, steps, cheap, freer):
    update(steps["Review"], agent_profile=cheap)
    turn = begin(caller.task)
    delegating.update_task(caller, "self", agent_profile_id=freer.pk)
    finish(*turn)
    assert is_held(messaging.continue_with(owner, caller.task, freer.pk))


def test_a_mode_that_a_person_switched_to(owner, caller):
    run_turn(child := create_task_for_agent(caller, title="Part"))
    store(child.latest_session, capabilities={"modes": [{"id": "anything-goes"}], "models": [{"id": "huge"}]})
    messaging.steer(owner, child, mode="anything-goes", model="huge")
    child = delegating.message_task(caller, child.pk, "Go")
    assert is_held(child)
    launch = approvals.proposal_of(child).launch
    assert (launch.mode, launch.model) == ("anything-goes", "huge")


def test_a_copy_of_a_rejected_task(owner, caller, freer):
    child = approvals.reject_task(owner, create_task_for_agent(caller, title="Part", agent_profile_id=freer.pk))
    assert is_held(flow.start_task(owner, duplicate_task(owner, child)))


def test_approving_with_another_profile_records_which(owner, caller, cheap, freer):
    child = create_task_for_agent(caller, title="Part", agent_profile_id=freer.pk)
    shown = approvals.approve_task(owner, child, cheap.pk).approvals.get(status="approved").shown
    assert (shown["launch"]["profile_name"], shown["approved_instead"]["profile_name"]) == ("Freer", "Cheap")


def test_a_commit_leaves_a_held_task_held_and_notifies_nobody_again(caller, freer, monkeypatch):
    child, notified = create_task_for_agent(caller, title="Part", agent_profile_id=freer.pk), []
    monkeypatch.setattr(notifying, "approval_required", notified.append)
    with git_work.reserved(child):
        pass
    assert is_held(child) and not notified
