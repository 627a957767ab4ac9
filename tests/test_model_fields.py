"""Each setting of each configurable model is on a page, in the API, in the admin, in the history and in an export."""

import re

import pytest
import yaml
from django.apps import apps
from django.db import models

from kandev.agents.models import AgentProfile, Executor, ExecutorProfile
from kandev.agents.services import create_executor_profile
from kandev.core import records
from kandev.core.configurable import Configurable
from kandev.history import origin
from kandev.history.models import Entry, Source
from kandev.history.subjects import KINDS, SUBJECTS
from kandev.importers.workflow_yaml.exporting import export_workflow
from kandev.preferences.models import UserSettings
from kandev.preferences.services import update_settings
from kandev.projects.models import Repository, Workflow, WorkflowStep, Workspace
from tests.admin.conftest import Admin
from tests.api.conftest import InProcess

MODELS = [model for model in apps.get_models() if issubclass(model, Configurable)]
each_model = pytest.mark.parametrize("model", MODELS)

API = {
    UserSettings: "/user/settings",
    AgentProfile: "/agent-profiles/{}",
    ExecutorProfile: "/executor-profiles/{}",
    Workspace: "/workspaces/{}",
    Repository: "/repositories/{}",
    Workflow: "/workflows/{}",
    WorkflowStep: "/workflow-steps/{}",
}
EXPORT_ONLY = "show_in_command_panel"
# Settings whose control has another name.
CONTROLS = {
    "agents_paused": "resume",
    "config_options": "option-effort",
    "default_utility_agent_profile": "default_utility_agent_profile_id",
    "events": "on_turn_complete",
}


@pytest.fixture
def record(model, owner, member, workspace, repository, steps, make_profile):
    workspace.members.add(member)
    return {
        UserSettings: update_settings(owner, agents_paused=True),
        AgentProfile: make_profile(config_options={"effort": "high"}),
        ExecutorProfile: create_executor_profile(owner, Executor.objects.get(pk="local"), name="Set-up"),
        Workspace: workspace,
        Repository: repository,
        Workflow: workspace.workflows.get(),
        WorkflowStep: steps["Review"],
    }[model]


def names(model):
    return {field.name for field in model.setting_fields()}


def read(api, record):
    answer = api.get(API[type(record)].format(record.pk))
    return answer.get("settings", answer)


def controls(client, record):
    """The names of the controls on the record's own page, without the prefix of its form."""
    match record:
        case UserSettings():
            html = client.get("/settings/task-actions/").text + client.get("/settings/utility-agents/").text
        case AgentProfile():
            html = client.get(f"/settings/agents/profiles/{record.pk}/").text
        case ExecutorProfile():
            html = client.get(f"/settings/executors/profiles/{record.pk}/").text
        case Repository():
            html = client.get(f"/settings/workspaces/repositories/{record.pk}/").text
        case WorkflowStep():
            html = client.post(record.get_absolute_url(), {"redraw": f"workflowstep-{record.pk}"}).text
        case _:
            html = client.get(record.get_absolute_url()).text
    return named_in(html.replace(f'name="{record._meta.model_name}-{record.pk}-', 'name="'))


def named_in(html):
    return set(re.findall(r'<(?:input|select|textarea|button)\s[^>]*?\bname="([^"]+)"', html))


def wanted_controls(model):
    return {CONTROLS.get(name, name) for name in names(model) - {EXPORT_ONLY}}


def another_value(record, field):
    """None for a field whose values cannot be made up."""
    now = getattr(record, field.attname)
    if field.choices:
        return next(value for value, _ in field.flatchoices if value != now)
    if isinstance(field, models.BooleanField):
        return not now
    if isinstance(field, models.IntegerField | models.FloatField):
        return (now or 0) + 1
    return f"{now}-changed" if isinstance(field, models.CharField | models.TextField) else None


@each_model
def test_the_lists_of_fields_name_real_ones(model):
    fields = {field.name for field in model.editable_fields()}
    assert {*model.FIXED_FIELDS, *model.MEMBERS_READ, *model.ADMINS_CHANGE} <= fields
    assert all(field.validators for field in model.setting_fields() if isinstance(field, models.JSONField))


@each_model
def test_each_setting_is_on_its_page(client, owner, model, record):
    client.force_login(owner)
    assert wanted_controls(model) - controls(client, record) == set()


@pytest.mark.parametrize("model", [AgentProfile, ExecutorProfile])
def test_each_setting_is_on_the_page_that_adds_a_record(client, owner, model, record):
    client.force_login(owner)
    parent = f"agents/{record.agent_id}/profiles" if model is AgentProfile else "executors/local"
    html = client.get(f"/settings/{parent}/new/").text
    assert wanted_controls(model) - named_in(html) <= {"enabled", CONTROLS["config_options"]}


@each_model
def test_the_api_shows_and_takes_each_setting(owner, model, record):
    api = InProcess(owner)
    fields = [field for field in model.setting_fields() if field.name != EXPORT_ONLY]
    saved = {field.attname: getattr(record, field.attname) for field in fields}
    api.patch(API[model].format(record.pk), **saved)
    assert ({"fallback_model": ""} | read(api, record)).items() >= saved.items()


@each_model
def test_the_admin_has_each_setting(client, owner, model, record):
    client.force_login(owner)
    assert names(model) - named_in(Admin(client).open(record).text) == set()


@each_model
def test_the_history_follows_each_setting(owner, model, record):
    assert SUBJECTS[KINDS[model]].fields == [field.attname for field in model.setting_fields()]
    changes = {field.attname: another_value(record, field) for field in model.setting_fields()}
    changes = {name: value for name, value in changes.items() if value is not None}
    with origin.acting(origin.Origin(Source.API, lambda: "owner")):
        records.update(record, **changes)
    assert {entry.field: entry.stored_after for entry in Entry.objects.all()} == changes


@pytest.mark.parametrize("model", [Workflow, WorkflowStep])
def test_an_export_and_an_import_carry_each_setting(model, record, make_profile, steps):
    changes = {field.name: another_value(record, field) for field in model.setting_fields()}
    changes |= {name: True for name, value in changes.items() if value is False}  # what is off is left out
    changes = {name: value for name, value in changes.items() if value is not None} | {"agent_profile": make_profile()}
    records.update(record, **changes | ({"pull_from_step": steps["Backlog"]} if model is WorkflowStep else {}))

    text = export_workflow(getattr(record, "workflow", record))
    [workflow] = yaml.safe_load(text)["workflows"]
    written = workflow if model is Workflow else workflow["steps"][record.position]
    assert {key.removesuffix("_position") for key in written} >= names(model)
    assert all(map(model.members_change, names(model))), "members export and import, so they would get this field"


@pytest.mark.parametrize("model", [model for model in MODELS if model is not UserSettings])
def test_members_get_only_the_fields_that_are_listed_for_them(owner, member, model, record):
    hidden = {field.attname for field in model.editable_fields() if field.name not in model.MEMBERS_READ}
    hidden |= {"env_vars"} if hasattr(model, "env_vars") else set()
    for_admins, for_members = read(InProcess(owner), record), read(InProcess(member), record)
    assert for_members == for_admins | dict.fromkeys(hidden)


@pytest.mark.parametrize("model", [Workspace, Repository, Workflow, WorkflowStep])
def test_a_field_that_is_not_listed_is_kept_from_members(client, owner, member, model, record, monkeypatch):
    monkeypatch.setattr(model, "MEMBERS_READ", set(model.MEMBERS_READ) - {"name"})
    path = API[model].format(record.pk)
    InProcess(member).refused(403, "PATCH", path, {"name": "Renamed"})
    InProcess(owner).patch(path, name="Renamed")
    assert (Entry.objects.count(), Entry.objects.visible_to(member).count()) == (1, 0)
    client.force_login(member)
    assert "name" not in controls(client, record)


def test_members_read_no_command_flag_script_or_variable():
    assert not any(map(AgentProfile.members_read, ["cli_flags", "command_prefix", "env_vars"]))
    assert not any(map(ExecutorProfile.members_read, ["prepare_script", "env_vars"]))
    assert not Repository.members_read("setup_script")
    assert not Repository.members_change("copy_files")
