"""Changing one field in the admin saves that field and leaves every other as it was."""

import pytest
from django import forms

from kandev.agents.models import Executor
from kandev.agents.services import create_agent, create_executor_profile
from kandev.preferences.services import update_settings


def row(record):
    return type(record).objects.filter(pk=record.pk).values().get()


@pytest.mark.parametrize("kind", ["agent", "profile", "set-up", "settings", "workspace", "workflow", "step", "task"])
def test_each_text_and_tick_is_saved_alone(admin, owner, workspace, steps, task, make_profile, kind):
    record = {
        "agent": create_agent(owner, name="Mine", command=["mine"]),
        "profile": make_profile("Edited", cli_flags=["--flag"], env_vars=[{"key": "A", "value": "1", "secret": True}]),
        "set-up": create_executor_profile(owner, Executor.objects.get(pk="local"), name="Set-up"),
        "settings": update_settings(owner),
        "workspace": workspace,
        "workflow": workspace.workflows.get(),
        "step": steps["Done"],
        "task": task,
    }[kind]
    fields = admin.open(record).response.context["adminform"].form.fields
    plain = {
        name: field
        for name, field in fields.items()
        if type(field) in (forms.CharField, forms.BooleanField) and not field.disabled and name in row(record)
    }
    assert plain
    for name, field in plain.items():
        before = row(record)
        value = not before[name] if isinstance(field, forms.BooleanField) else f"{name}-changed"
        admin.open(record).save(**{name: value or None})
        after = row(record)
        assert after == before | {name: value} | {key: after[key] for key in after.keys() & {"updated_at"}}, name
