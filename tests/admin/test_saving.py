import pytest
from django.contrib.admin.models import LogEntry
from django.db import connection

from kandev.accounts.models import User
from kandev.agents.models import Agent, AgentProfile, ExecutorProfile
from kandev.core.records import update
from kandev.executors import base
from kandev.git import command
from kandev.preferences.models import UserSettings
from kandev.preferences.services import update_settings
from kandev.projects.models import Repository, Workflow, WorkflowStep, Workspace

CHOICE = "mcp_task_agent_profile_default"


def test_a_stale_form_saves_only_the_field_that_was_changed(
    admin, owner, published, django_capture_on_commit_callbacks
):
    page = admin.open(update_settings(owner))
    update_settings(owner, **{CHOICE: "workspace_default"})

    with django_capture_on_commit_callbacks(execute=True):
        page.save(confirm_task_archive=None)

    saved = UserSettings.objects.get().as_dict()
    assert (saved[CHOICE], saved["confirm_task_archive"]) == ("workspace_default", False)
    assert [(event.name, event.data) for event in published] == [("user.settings.updated", {"settings": saved})]
    assert LogEntry.objects.get().get_change_message() == "Changed Confirm before archiving."


def test_a_field_changed_on_both_sides_keeps_the_draft_and_saves_nothing(admin, make_profile):
    profile = make_profile()
    page = admin.open(profile)
    update(profile, model="theirs")

    refused = page.submit(model="mine", name="Renamed")

    assert "changed elsewhere to “theirs”" in refused.text
    assert AgentProfile.objects.values_list("name", "model").get() == ("Cheap", "theirs")
    refused.save()
    assert AgentProfile.objects.values_list("name", "model").get() == ("Renamed", "mine")


def test_a_stale_form_gives_no_rights_back(admin, member, workspace):
    update(member, is_staff=True)
    workspace.members.add(member)
    user_page, workspace_page = admin.open(member), admin.open(workspace)
    update(member, is_staff=False)
    workspace.members.remove(member)

    user_page.save(first_name="Mem")
    workspace_page.save(name="Store")

    assert User.objects.values_list("first_name", "is_staff").get(pk=member.pk) == ("Mem", False)
    assert member not in workspace.members.all()


def test_an_unknown_stored_choice_shows_as_current_task_and_a_submitted_one_is_refused(admin, owner):
    page = admin.open(UserSettings.objects.create(user=owner, **{CHOICE: "cheapest"}))
    assert page.response.context["adminform"].form[CHOICE].value() == "current_task"
    assert "Current task profile" in admin.open(UserSettings, "changelist").text
    assert list(page.submit(**{CHOICE: "cheapest"}).errors) == [CHOICE]


def test_a_model_that_is_gone_survives_a_save(admin, make_profile):
    secret = [{"key": "KEY", "value": "hunter2", "secret": True}]
    profile = make_profile(model="retired", fallback_model="old", cli_flags=["-x"], env_vars=secret)
    update(profile.agent, models=[{"id": "new"}])
    before = AgentProfile.objects.values().get()

    admin.open(profile).save(name="Renamed")

    assert AgentProfile.objects.values().get() == before | {"name": "Renamed"}
    assert "retired (unavailable)" in admin.open(AgentProfile, "changelist").text


def test_a_deleted_profile_stays_named_but_cannot_be_chosen(admin, workspace, steps, make_profile):
    profile = make_profile()
    update(workspace, default_agent_profile=profile)
    stale = admin.open(steps["Review"])
    profile.delete()

    page = admin.open(workspace)
    page.save(name="Store")

    assert "Cheap · demo-cheap (deleted)" in page.text
    assert Workspace.objects.values_list("name", "default_agent_profile").get() == ("Store", profile.pk)
    assert "is deleted" in stale.submit(agent_profile=profile.pk).errors["agent_profile"][0]


def test_disabling_a_profile_in_use_takes_a_second_tick(admin, task):
    refused = admin.open(task.agent_profile).submit(enabled=None)
    assert "Fix login" in refused.errors["__all__"][0]
    assert AgentProfile.objects.get().enabled
    refused.save(force="on")
    assert not AgentProfile.objects.get().enabled


@pytest.mark.parametrize(
    ("typed", "field"),
    [
        ({"cli_flags": '"-x"'}, "cli_flags"),
        ({"cli_flags": "["}, "cli_flags"),
        ({"command_prefix": "'"}, "command_prefix"),
    ],
)
def test_a_refusal_is_an_error_on_its_field(admin, make_profile, typed, field):
    refused = admin.open(make_profile()).submit(name="Draft", **typed)
    assert list(refused.errors) == [field]
    assert 'value="Draft"' in refused.text
    assert AgentProfile.objects.get().name == "Cheap"


def test_an_emptied_json_field_is_an_empty_list(admin, make_profile):
    admin.open(make_profile(cli_flags=["-x"])).save(cli_flags="")
    assert AgentProfile.objects.get().cli_flags == []


def test_a_position_that_is_taken_is_an_error(admin, steps):
    assert "that position" in admin.open(steps["Done"]).submit(position=0).errors["__all__"][0]


def test_a_new_workspace_gets_the_default_workflow(admin, owner, member, published, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        admin.open(Workspace, "add").save(name="Shop", members=[member.pk])

    workspace = Workspace.objects.get()
    assert workspace.workflows.get().start_step().name == "In Progress"
    assert set(workspace.members.all()) == {owner, member}
    assert "workspace.created" in [event.name for event in published]


def test_a_repository_is_checked_with_git(admin, workspace, checkout):
    refused = admin.open(Repository, "add").submit(workspace=workspace.pk, local_path=str(checkout.parent))
    assert "not a git repository" in refused.errors["local_path"][0]
    refused.save(local_path=str(checkout))
    assert Repository.objects.values_list("name", "default_branch").get() == ("shop", "main")


def test_git_runs_before_the_write_begins(admin, workspace, checkout, monkeypatch):
    def spy(*arguments, **options):
        depths.add(len(connection.atomic_blocks))
        return run(*arguments, **options)

    depths, run = set(), base.run_process
    command.git(checkout, "branch", "next")
    monkeypatch.setattr(base, "run_process", spy)
    admin.open(Repository, "add").save(workspace=workspace.pk, local_path=str(checkout))
    assert "default_branch" in admin.open(Repository.objects.get()).submit(default_branch="gone").errors
    admin.open(Repository.objects.get()).save(default_branch="next")
    assert (Repository.objects.get().default_branch, depths) == ("next", {len(connection.atomic_blocks)})


def test_the_other_records_can_be_added(admin, workspace, member):
    admin.open(Agent, "add").save(name="Mine", command='["mine"]')
    admin.open(AgentProfile, "add").save(name="Mine", agent=Agent.objects.get(name="Mine").pk)
    admin.open(ExecutorProfile, "add").save(name="Mine", executor="local", prepare_script="a\r\nb")
    admin.open(Workflow, "add").save(name="Mine", workspace=workspace.pk)
    workflow = Workflow.objects.get(name="Mine")
    admin.open(WorkflowStep, "add").save(name="Shipped", workflow=workflow.pk, position=4)
    admin.open(UserSettings, "add").save(user=member.pk)
    admin.open(User, "add").save(username="new", password1="a long secret", password2="a long secret")

    assert AgentProfile.objects.get().enabled
    assert ExecutorProfile.objects.get(name="Mine").prepare_script == "a\nb"
    assert workflow.steps.count() == 5
    assert UserSettings.objects.get().confirm_task_archive
    assert User.objects.get(username="new").check_password("a long secret")
    assert "user" in admin.open(UserSettings, "add").submit(user=member.pk).errors
