import pytest
from django.utils import timezone

from kandev.agents import env_vars, services
from kandev.agents.models import Agent, AgentProfile, Executor, ExecutorProfile
from kandev.core import records
from kandev.errors import Conflict, Forbidden, Invalid
from kandev.preferences.services import update_settings
from kandev.tasks.create import create_task


@pytest.fixture
def profile(make_profile):
    return make_profile()


@pytest.fixture
def used(workspace, profile):
    records.update(workspace, default_agent_profile=profile)
    return profile


@pytest.mark.parametrize(
    "delete",
    [
        pytest.param(lambda owner, profile: services.delete_profile(owner, profile, force=True), id="service"),
        pytest.param(lambda owner, profile: AgentProfile.objects.all().delete(), id="bulk"),
        pytest.param(lambda owner, profile: services.delete_agent(owner, profile.agent, force=True), id="its-agent"),
        pytest.param(lambda owner, profile: Agent.objects.all().delete(), id="agents-in-bulk"),
    ],
)
def test_every_way_of_deleting_keeps_the_id_and_fails_closed(owner, workspace, used, delete):
    delete(owner, used)
    workspace.refresh_from_db()
    assert workspace.default_agent_profile_id == used.pk
    assert not AgentProfile.objects.live().exists()
    with pytest.raises(Conflict, match="“Cheap” is deleted"):
        workspace.default_agent_profile.require_usable()


@pytest.mark.parametrize(
    "remove",
    [
        pytest.param(services.delete_profile, id="delete"),
        pytest.param(lambda owner, profile: services.update_profile(owner, profile, enabled=False), id="disable"),
        pytest.param(lambda owner, profile: services.delete_agent(owner, profile.agent), id="delete-agent"),
    ],
)
def test_a_profile_in_use_is_kept_until_nothing_needs_it(owner, workspace, used, remove):
    with pytest.raises(Conflict, match="used by workspace “Shop”") as refusal:
        remove(owner, used)
    shop = {"kind": "workspace", "id": workspace.pk, "name": "Shop", "url": f"/settings/workspaces/{workspace.pk}/"}
    assert refusal.value.details == {"dependents": [shop]}
    assert list(AgentProfile.objects.usable()) == [used]

    records.update(workspace, default_agent_profile=None)
    remove(owner, used)
    assert not AgentProfile.objects.usable().exists()


def test_a_profile_in_use_can_be_disabled_by_force_and_enabled_again(owner, used):
    with pytest.raises(Conflict, match="is disabled"):
        services.update_profile(owner, used, enabled=False, force=True).require_usable()
    assert services.update_profile(owner, used, enabled=True).problem == ""


def test_dependents_are_all_that_would_fail_closed(owner, workspace, repository, steps, used):
    workflow = records.update(workspace.workflows.get(), agent_profile=used)
    step = records.update(steps["Review"], agent_profile=used)
    settings = update_settings(owner, default_utility_agent_profile=used)
    task, done, archived = [create_task(owner, workspace_id=workspace.pk, title=title) for title in "ABC"]
    records.update(task, step_profile=used)
    records.update(done, workflow_step=steps["Done"])
    records.update(archived, archived_at=timezone.now())

    found = [dependent.id for dependent in services.dependents(used)]

    assert sorted(found) == sorted(record.pk for record in [workspace, workflow, step, settings, task])


def test_a_deleted_profile_cannot_be_chosen(owner, workspace, profile):
    services.delete_profile(owner, profile)
    with pytest.raises(Invalid, match="is deleted"):
        records.update(workspace, default_agent_profile_id=profile.pk)


def test_a_deleted_agent_takes_no_new_profile(owner, profile):
    services.delete_agent(owner, profile.agent)
    with pytest.raises(Invalid):
        services.create_profile(owner, profile.agent, name="Late")


def test_builtins_are_added_once_and_a_deleted_one_stays_deleted(owner):
    services.ensure_builtins()
    services.delete_agent(owner, services.catalogue_agent("codex"))
    services.ensure_builtins()
    assert sorted(agent.kind for agent in Agent.objects.live()) == ["claude", "cursor", "gemini", "opencode"]
    assert sorted(profile.executor_id for profile in ExecutorProfile.objects.all()) == ["local", "worktree"]


def test_automatic_fallback_keeps_the_fallback_model(owner, make_profile):
    profile = services.update_profile(owner, make_profile(fallback_model="demo-costly"), auto_fallback=True)
    profile.refresh_from_db()
    assert (profile.auto_fallback, profile.fallback_model) == (True, "demo-costly")


def test_saving_a_stale_copy_keeps_the_newest_secret(owner, make_profile):
    secret = {"key": "API_KEY", "secret": True}
    stale = make_profile(env_vars=[secret | {"value": "old"}])
    services.update_profile(owner, AgentProfile.objects.get(), env_vars=[secret | {"value": "new"}])
    services.update_profile(owner, stale, env_vars=[secret])
    assert env_vars.reveal(AgentProfile.objects.get().env_vars) == {"API_KEY": "new"}


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("cli_flags", "--verbose"),
        ("cli_flags", [1]),
        ("cli_flags", ["a\0"]),
        ("config_options", ["effort"]),
        ("config_options", {"effort": 1}),
        ("command_prefix", "nice 'unclosed"),
    ],
)
def test_what_could_not_be_launched_is_refused(make_profile, field, value):
    with pytest.raises(Invalid) as refusal:
        make_profile(**{field: value})
    assert refusal.value.field == field


@pytest.mark.parametrize("command", [[], [""], "my-agent --acp"])
def test_an_agent_needs_a_command(owner, command):
    with pytest.raises(Invalid) as refusal:
        services.create_agent(owner, name="Mine", command=command)
    assert refusal.value.field == "command"


def test_only_an_admin_writes(member, used):
    for write in [
        lambda: services.create_agent(member, name="Mine", command=["mine"]),
        lambda: services.update_agent(member, used.agent, name="Mine"),
        lambda: services.delete_agent(member, used.agent, force=True),
        lambda: services.create_profile(member, used.agent, name="Mine"),
        lambda: services.update_profile(member, used, name="Mine"),
        lambda: services.update_profile(member, used, enabled=False),
        lambda: services.delete_profile(member, used, force=True),
        lambda: services.create_executor_profile(member, Executor.objects.first(), name="Mine"),
        lambda: services.update_executor_profile(member, ExecutorProfile.objects.first(), name="Mine"),
    ]:
        with pytest.raises(Forbidden):
            write()
