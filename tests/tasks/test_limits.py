from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import pytest
from django.db import connection, transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kandev.agents.models import ExecutorProfile
from kandev.core.records import update
from kandev.errors import Forbidden, Refusal
from kandev.preferences.services import update_settings
from kandev.runner.claims import claim_turns
from kandev.sessions.models import Session
from kandev.tasks import delegating
from kandev.tasks.approvals import approve_task
from kandev.tasks.blockers import remove_blocker
from kandev.tasks.caller import Caller
from kandev.tasks.create import create_task_for_agent
from kandev.tasks.limit_rule import UNKNOWN, Rights, gains
from kandev.tasks.models import Task
from kandev.tasks.stopping import stop_task
from tests.tasks.turns import held_for

FREEDOM = {"plan": -1, "": 0, "edits": 1, "all": 2, "odd": UNKNOWN, "odder": UNKNOWN}
rights = st.builds(
    lambda agent, mode, auto: Rights(agent, mode, FREEDOM[mode], auto, asks=agent != "c"),
    st.sampled_from("abc"),
    st.sampled_from(list(FREEDOM)),
    st.booleans(),
)


def create(caller, **arguments):
    return create_task_for_agent(caller, title="Child", **arguments)


@given(rights, rights, rights)
def test_no_chain_of_allowed_steps_gains_what_one_step_may_not(first, second, third):
    assert not gains(first, first)
    if not gains(first, second) and not gains(second, third):
        assert not gains(first, third)


def test_depth_counts_by_creator_so_leaving_out_the_parent_resets_nothing(caller):
    for _ in range(3):
        caller = Caller(caller.user, create(caller).latest_session)
    with pytest.raises(Forbidden, match="3 deep"):
        create(caller)


def test_past_the_started_limit_tasks_wait_and_past_the_created_limit_none_is_made(owner, caller):
    update_settings(caller.user, max_auto_started_tasks=2, max_spawned_tasks=3)
    tasks = [create(caller) for _ in range(3)]
    assert [task.state for task in tasks] == ["queued", "queued", "awaiting_approval"]
    with pytest.raises(Forbidden, match="limit is 3"):
        create(caller)
    assert approve_task(owner, tasks[2]).state == "queued"


@pytest.mark.parametrize("fields", [{"auto_approve": True}, {"mode": "auto"}, {"mode": "unheard-of"}])
def test_more_rights_wait_when_the_arguments_led_there(caller, make_profile, workspace, steps, fields):
    freer = make_profile("Freer", **fields)
    task = create(caller, agent_profile_id=freer.pk)
    assert (task.agent_profile, task.state, task.latest_session) == (freer, "awaiting_approval", None)
    assert "“Freer”" in task.approval_reason

    update_settings(caller.user, mcp_task_agent_profile_default="workspace_default")
    update(steps["Review"], agent_profile=freer)
    assert create(caller, workflow_step_id=steps["Review"].pk).state == "awaiting_approval"


def test_what_the_users_own_default_gives_needs_no_approval(caller, make_profile, workspace):
    update(workspace, default_agent_profile=make_profile("Unattended", auto_approve=True))
    update_settings(caller.user, mcp_task_agent_profile_default="workspace_default")
    assert create(caller, parent_id="self").state == "queued"


def test_the_users_own_checkout_needs_approval(caller):
    local = ExecutorProfile.objects.get(executor="local")
    assert create(caller, executor_profile_id=local.pk).state == "awaiting_approval"


def run_all():
    """Claim what is queued, as the runner would, and return the profiles that would run."""
    return [claim.session.agent_profile.name for claim in claim_turns()]


def test_an_agent_that_creates_agents_without_end_is_stopped_by_the_defaults(caller):
    working, started = [caller], 0
    while working:
        agent = working.pop()
        with suppress(Forbidden):
            while True:
                if session := create(agent).latest_session:
                    started += 1
                    working.append(Caller(agent.user, session))
    assert (started, Task.objects.count()) == (10, 101)


@pytest.mark.django_db(transaction=True)
def test_twenty_creates_at_once_against_a_limit_of_five_start_exactly_five(caller):
    update_settings(caller.user, max_auto_started_tasks=5)

    def call(_):
        try:
            return create(Caller(caller.user, Session.objects.get(pk=caller.session.pk))).state
        finally:
            connection.close()

    with ThreadPoolExecutor(20) as threads:
        assert Counter(threads.map(call, range(20))) == {"queued": 5, "awaiting_approval": 15}


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["create", "defer", "update", "move", "message", "unblock", "stop"]),
            st.integers(0, 20),
            st.integers(0, 20),
        ),
        max_size=8,
    )
)
@settings(max_examples=40, suppress_health_check=list(HealthCheck))
def test_no_sequence_of_tools_starts_a_freer_profile_without_approval(caller, make_profile, steps, calls):
    with transaction.atomic():
        freer = make_profile("Freer", auto_approve=True)
        update(steps["Backlog"], agent_profile=freer, events={"on_enter": [{"type": "auto_start_agent"}]})
        update(steps["Done"], agent_profile=freer)
        for verb, one, other in calls:
            ids, step = list(Task.objects.values_list("pk", flat=True)), list(steps.values())[other % 4]
            task_id, named = ids[one % len(ids)], freer.pk if one % 2 else ""
            act = {
                "create": partial(create, caller, agent_profile_id=named, parent_id=task_id, blocked_by=ids[1:2]),
                "defer": partial(create, caller, agent_profile_id=named, workflow_step_id=step.pk, start_agent=False),
                "update": partial(delegating.update_task, caller, task_id, agent_profile_id=freer.pk),
                "move": partial(delegating.move_task, caller, task_id, step),
                "message": partial(delegating.message_task, caller, task_id, "Go"),
                "unblock": partial(remove_blocker, caller.find_task(task_id), caller.find_task(ids[other % len(ids)])),
                "stop": partial(stop_task, caller.find_task(task_id)),
            }[verb]
            with suppress(Refusal):
                act()
            assert "Freer" not in run_all()
        transaction.set_rollback(True)


def test_approving_with_another_profile_runs_that_one(owner, caller, make_profile, cheap):
    task = create(caller, agent_profile_id=make_profile("Freer", auto_approve=True).pk)
    approve_task(owner, task, cheap.pk)
    assert run_all() == ["Costly", "Cheap"]


def test_a_subtasks_message_to_a_freer_parent_needs_no_approval_and_strangers_are_out_of_reach(
    owner, make_task, make_profile, cheap
):
    parent = make_task(agent_profile_id=make_profile("Freer", auto_approve=True).pk, start_agent=True)
    child = Caller(
        owner, create(Caller(owner, parent.latest_session), agent_profile_id=cheap.pk, parent_id="self").latest_session
    )
    assert delegating.message_task(child, parent.pk, "Done").approval_reason == ""
    for forbidden in (
        partial(delegating.update_task, child, parent.pk, title="Mine"),
        partial(delegating.message_task, child, make_task().pk, "Hi"),
    ):
        with pytest.raises(Forbidden, match="out of your reach"):
            forbidden()


def test_messages_to_a_held_task_do_not_hide_why_it_waits(caller, make_profile):
    task = create(caller, agent_profile_id=make_profile("Freer", auto_approve=True).pk)
    for _ in range(11):
        task = delegating.message_task(caller, task.pk, "Go")
    assert (task.state, held_for(task)) == ("awaiting_approval", ["rights"])


def test_a_call_that_was_under_way_when_its_session_was_stopped_makes_nothing(caller):
    stop_task(caller.task)
    with pytest.raises(Forbidden, match="was stopped"):
        create(caller)


def test_a_subtasks_message_does_not_wake_a_stopped_parent(caller):
    child = create(caller, parent_id="self")
    stop_task(caller.task)
    parent = delegating.message_task(Caller(caller.user, child.latest_session), caller.task.pk, "Done")
    assert (parent.busy, parent.messages.last().status) == (False, "unsent")
