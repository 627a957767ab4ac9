"""Which profile a task gets when an agent creates it."""

import pytest
from django.db import OperationalError, connection

from kandev.agents.models import ExecutorProfile
from kandev.core.records import update
from kandev.errors import Conflict, Forbidden, Invalid, NotFound
from kandev.preferences.models import UserSettings
from kandev.preferences.services import settings_of, update_settings
from kandev.projects.services import add_repository, create_workspace
from kandev.tasks import editing, flow, profile_choice
from kandev.tasks.caller import Caller
from kandev.tasks.create import create_task_for_agent
from kandev.tasks.models import Task

POLICIES = ["current_task", "workspace_default"]


def create(caller, **arguments):
    return create_task_for_agent(caller, title="Child", **arguments)


def choose(user, policy):
    update_settings(user, mcp_task_agent_profile_default=policy)


def outcome(task):
    return task.agent_profile.name, task.profile_source


@pytest.fixture
def unreadable_setting():
    def fail_on_the_setting(execute, sql, params, many, context):
        if "mcp_task_agent_profile_default" in sql:
            raise OperationalError("disk I/O error")
        return execute(sql, params, many, context)

    return lambda: connection.execute_wrapper(fail_on_the_setting)


@pytest.mark.parametrize("parent_id", ["", "self"], ids=["top-level", "subtask"])
@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        (None, ("Costly", "current_task")),
        ("current_task", ("Costly", "current_task")),
        ("workspace_default", ("Cheap", "workspace")),
    ],
)
def test_the_users_choice_decides(caller, workspace, cheap, policy, parent_id, expected):
    update(workspace, default_agent_profile=cheap)
    if policy:
        choose(caller.user, policy)
    task = create(caller, parent_id=parent_id)
    assert outcome(task) == expected
    assert task.parent == (caller.task if parent_id else None)
    assert task.latest_session.agent_profile == task.agent_profile


def test_step_comes_before_workflow_and_workflow_before_workspace(caller, workspace, steps, make_profile):
    choose(caller.user, "workspace_default")
    update(workspace, default_agent_profile=make_profile("Of the workspace"))
    update(workspace.workflows.get(), agent_profile=make_profile("Of the workflow"))
    update(steps["Review"], agent_profile=make_profile("Of the step"))
    assert outcome(create(caller)) == ("Of the workflow", "workflow")
    assert outcome(create(caller, workflow_step_id=steps["Review"].pk)) == ("Of the step", "workflow_step")
    choose(caller.user, "current_task")
    assert outcome(create(caller, workflow_step_id=steps["Review"].pk)) == ("Costly", "current_task")


@pytest.mark.parametrize("policy", POLICIES)
def test_a_named_profile_is_kept_and_the_setting_is_not_read(caller, cheap, policy, unreadable_setting):
    choose(caller.user, policy)
    with unreadable_setting():
        assert outcome(create(caller, agent_profile_id=cheap.pk)) == ("Cheap", "explicit")


def test_an_error_in_reading_the_setting_fails_the_call(caller, unreadable_setting):
    with unreadable_setting(), pytest.raises(Conflict, match="could not read"):
        create(caller)
    assert Task.objects.count() == 1


def test_the_parent_is_the_current_task_where_one_is_given(caller, cheap):
    child = create(caller, agent_profile_id=cheap.pk)
    assert outcome(create(caller, parent_id=child.pk)) == ("Cheap", "current_task")


@pytest.mark.parametrize("parent_id", ["", "self"])
def test_the_calling_task_counts_with_the_profile_that_its_session_runs(caller, cheap, parent_id):
    editing.update_task(caller.task, agent_profile_id=cheap.pk)
    caller.task.refresh_from_db()
    assert outcome(create(caller, parent_id=parent_id)) == ("Costly", "current_task")


def test_an_outside_client_has_no_calling_task(caller, workspace, cheap):
    update(workspace, default_agent_profile=cheap)
    outside = Caller(caller.user)
    assert outcome(create(outside)) == ("Cheap", "workspace")
    assert outcome(create(outside, parent_id=caller.task.pk)) == ("Costly", "current_task")
    with pytest.raises(Invalid, match="outside client has none"):
        create(outside, parent_id="self")


@pytest.mark.parametrize("parent_id", ["", "self"])
@pytest.mark.parametrize("start_agent", [True, False])
def test_with_no_default_nothing_is_created_and_both_ways_out_are_named(caller, parent_id, start_agent):
    choose(caller.user, "workspace_default")
    with pytest.raises(Invalid, match=r"No task was created.*agent_profile_id.*default profile for the workspace"):
        create(caller, parent_id=parent_id, start_agent=start_agent)
    assert Task.objects.count() == 1


def test_another_workspace_brings_its_own_defaults_as_they_are_now(caller, workspace, cheap, make_profile, checkout):
    choose(caller.user, "workspace_default")
    update(workspace, default_agent_profile=cheap)
    other = create_workspace(caller.user, name="Other", default_agent_profile=make_profile("Theirs"))
    repository = add_repository(other, local_path=str(checkout))
    task = create(caller, workspace_id=other.pk)
    assert outcome(task) == ("Theirs", "workspace")
    assert (task.workflow_step, task.checkout.repository) == (other.workflows.get().start_step(), repository)
    update(other.workflows.get(), agent_profile=make_profile("Newer"))
    assert outcome(create(caller, workspace_id=other.pk)) == ("Newer", "workflow")


@pytest.mark.parametrize("problem", ["disabled", "deleted"])
@pytest.mark.parametrize("source", ["explicit", "current_task", "workflow"])
def test_a_winner_that_cannot_run_fails_the_call(caller, workspace, cheap, costly, source, problem):
    update(workspace, default_agent_profile=cheap)
    update(workspace.workflows.get(), agent_profile=costly if source == "workflow" else cheap)
    choose(caller.user, "workspace_default" if source == "workflow" else "current_task")
    costly.delete() if problem == "deleted" else update(costly, enabled=False)
    caller.session.agent_profile.refresh_from_db()
    with pytest.raises(Invalid, match=f"“Costly”.* is {problem}"):
        create(caller, agent_profile_id=costly.pk if source == "explicit" else "")
    assert Task.objects.count() == 1


def test_an_unknown_stored_value_reads_as_current_task(caller):
    choose(caller.user, "workspace_default")
    UserSettings.objects.update(mcp_task_agent_profile_default="no-such-value")
    assert settings_of(caller.user).mcp_task_agent_profile_default == "current_task"
    assert outcome(create(caller)) == ("Costly", "current_task")


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize("named", [True, False])
def test_the_executor_is_inherited_whatever_decides_the_profile(owner, make_task, workspace, cheap, policy, named):
    local, worktree = (ExecutorProfile.objects.get(executor=kind) for kind in ("local", "worktree"))
    update(workspace, default_agent_profile=cheap, default_executor_profile=worktree)
    choose(owner, policy)
    caller = Caller(owner, make_task(executor_profile_id=local.pk, start_agent=True).latest_session)
    task = create(caller, agent_profile_id=cheap.pk if named else "")
    assert (task.executor_id, task.executor_profile) == ("local", local)
    task = create(caller, executor_profile_id=worktree.pk)
    assert (task.executor_id, task.executor_profile) == ("worktree", worktree)


def test_a_later_start_uses_what_was_stored(owner, caller, workspace, steps, cheap, costly):
    choose(caller.user, "workspace_default")
    update(workspace, default_agent_profile=cheap)
    task = create(caller, start_agent=False, workflow_step_id=steps["Backlog"].pk)
    assert (task.state, task.latest_session) == ("idle", None)
    choose(caller.user, "current_task")
    update(workspace, default_agent_profile=costly)
    update(steps["In Progress"], agent_profile=costly)
    assert flow.start_task(owner, task).latest_session.agent_profile == cheap


def test_the_trace_keeps_each_source_as_it_was(caller, workspace, cheap):
    choose(caller.user, "workspace_default")
    update(workspace, default_agent_profile=cheap)
    task = create(caller)
    update(cheap, name="Renamed")
    task.refresh_from_db()
    assert [
        (entry["source"], entry["holder"], entry["profile_name"], entry["won"]) for entry in task.profile_trace
    ] == [
        ("workflow_step", "In Progress", "", False),
        ("workflow", "Development", "", False),
        ("workspace", "Shop", "Cheap", True),
    ]


def test_the_setting_is_that_of_the_calling_tasks_owner(caller, member, workspace, cheap):
    update(workspace, default_agent_profile=cheap)
    workspace.members.add(member)
    choose(member, "workspace_default")
    assert outcome(create(caller, parent_id="self")) == ("Costly", "current_task")
    assert outcome(create(Caller(member), parent_id=caller.task.pk)) == ("Cheap", "workspace")


def test_each_save_publishes_the_saved_values_after_commit(owner, published, django_capture_on_commit_callbacks):
    choose(owner, "workspace_default")
    with django_capture_on_commit_callbacks(execute=True):
        update_settings(owner, confirm_task_archive=False)
        assert published == []
    [event] = published
    assert (event.name, event.user_id) == ("user.settings.updated", owner.pk)
    assert event.data["settings"]["mcp_task_agent_profile_default"] == "workspace_default"
    assert event.data["settings"]["confirm_task_archive"] is False


@pytest.mark.parametrize("policy", POLICIES)
def test_the_preview_agrees_with_what_really_happens(caller, workspace, steps, cheap, policy):
    update(steps["In Progress"], agent_profile=cheap)
    choose(caller.user, policy)
    [row] = profile_choice.preview(caller.user, policy)
    assert row.choice.source == create(caller).profile_source
    assert row.without_current_task.source == create(Caller(caller.user)).profile_source


def test_a_persons_task_ignores_the_setting(owner, make_task, workspace, cheap, costly):
    update(workspace, default_agent_profile=cheap)
    assert outcome(make_task()) == ("Cheap", "workspace")
    assert outcome(make_task(agent_profile_id=costly.pk)) == ("Costly", "explicit")


def test_a_task_moved_into_a_step_with_a_profile_runs_on_it_and_says_so(owner, make_task, steps, cheap, costly):
    update(steps["In Progress"], agent_profile=cheap)
    task = flow.move_task(
        owner, make_task(agent_profile_id=costly.pk, workflow_step_id=steps["Backlog"].pk), steps["In Progress"]
    )
    assert (task.agent_profile, task.latest_session.agent_profile) == (costly, cheap)
    assert "“In Progress”" in task.latest_session.profile_reason


def test_a_repeated_external_id_returns_the_first_task(caller):
    assert create(caller, external_id="a") == create(caller, external_id="a") != create(caller, external_id="b")


def test_an_agent_reaches_only_its_own_tree_and_a_member_only_their_workspaces(caller, make_task, member, workspace):
    with pytest.raises(Forbidden, match="out of your reach"):
        create(caller, parent_id=make_task("A stranger").pk)
    with pytest.raises(NotFound):
        create(Caller(member), workspace_id=workspace.pk)
