"""Ways to more rights that no single call shows."""

import pytest

from kandev.agents.services import catalogue_agent, create_agent, create_profile
from kandev.importers.workflow_yaml import shipped
from kandev.tasks import approvals, delegating, messaging, requests
from kandev.tasks.create import create_task_for_agent
from tests.tasks.turns import begin, claim, finish, held_for, prompts, run_turn


@pytest.fixture
def freer(make_profile):
    return make_profile("Freer", auto_approve=True)


def test_a_planning_step_does_not_hide_a_freer_profile(caller, workspace, freer, cheap):
    where = {"title": "Child", "workflow_id": shipped.create_workflow(workspace, template="plan-first").pk}
    assert create_task_for_agent(caller, agent_profile_id=freer.pk, **where).state == "awaiting_approval"
    assert create_task_for_agent(caller, agent_profile_id=cheap.pk, **where).state == "queued"


def test_an_answer_to_a_question_approves_no_new_profile(caller, owner, freer):
    turn = begin(caller.task)
    delegating.update_task(caller, "self", agent_profile_id=freer.pk)
    question = requests.ask_user(caller.session, "Tabs?", ["Yes"], multiple=False)
    finish(*turn)

    requests.answer_question(owner, question, accept=False, selected={})

    assert claim(caller.task) is None
    assert (caller.task.state, held_for(caller.task)) == ("awaiting_approval", ["rights"])


def test_a_new_title_for_a_freer_agent_is_approved_again(owner, caller, freer):
    task = create_task_for_agent(caller, title="Typo", prompt="Fix it", agent_profile_id=freer.pk)
    seen = approvals.proposal_of(task).version
    assert approvals.proposal_of(delegating.update_task(caller, task.pk, title="Other")).version != seen
    assert held_for(approvals.approve_task(owner, task)) == []
    assert held_for(delegating.update_task(caller, task.pk, title="Anything else")) == ["rights"]


def test_an_agent_that_cannot_be_made_to_ask_is_freer(caller, owner):
    def state(agent, **fields):
        profile = create_profile(owner, agent, name=f"{agent.name} {fields}", **fields)
        return create_task_for_agent(caller, title="Child", agent_profile_id=profile.pk).state

    assert state(catalogue_agent("cursor")) == "awaiting_approval"
    assert state(create_agent(owner, name="Mine", command=["mine"])) == "awaiting_approval"
    assert state(catalogue_agent("cursor"), mode="ask") == state(catalogue_agent("codex")) == "queued"


def test_a_message_that_was_rejected_does_not_go_with_the_persons_own(owner, caller, freer):
    begin(caller.task)
    child = create_task_for_agent(caller, title="Part", parent_id="self", agent_profile_id=freer.pk)
    run_turn(approvals.approve_task(owner, child))
    approvals.reject_task(owner, delegating.message_task(caller, child.pk, "Drop the tables"))
    messaging.send_message(owner, child, "Only fix the README")
    assert prompts(child) == ["Only fix the README"]
