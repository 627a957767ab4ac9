import pytest
from hypothesis import given
from hypothesis import strategies as st

from kandev.core.records import update
from kandev.errors import Forbidden
from kandev.preferences.services import update_settings
from kandev.profiles.models import ExecutorProfile
from kandev.tasks.caller import Caller
from kandev.tasks.create import create_task_for_agent
from kandev.tasks.limit_rule import UNKNOWN, Rights, gains
from kandev.tasks.running import approve_task

FREEDOM = {"plan": -1, "": 0, "edits": 1, "all": 2, "odd": UNKNOWN, "odder": UNKNOWN}
rights = st.builds(
    lambda agent, mode, auto: Rights(agent, mode, FREEDOM[mode], auto),
    st.sampled_from("ab"),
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


def test_past_the_started_limit_tasks_wait_and_past_the_created_limit_none_is_made(caller):
    update_settings(caller.user, max_auto_started_tasks=2, max_spawned_tasks=3)
    tasks = [create(caller) for _ in range(3)]
    assert [task.state for task in tasks] == ["queued", "queued", "awaiting_approval"]
    with pytest.raises(Forbidden, match="limit is 3"):
        create(caller)
    assert approve_task(tasks[2]).state == "queued"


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
