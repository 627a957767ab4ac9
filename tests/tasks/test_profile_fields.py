"""What each field of a profile decides. A new field needs a row here."""

from typing import Any, NamedTuple

import pytest
from django.utils import timezone

from kandev.agents.models import AgentProfile, Executor, ExecutorProfile
from kandev.agents.services import (
    catalogue_agent,
    create_executor_profile,
    create_profile,
    update_executor_profile,
    update_profile,
)
from kandev.errors import Conflict, Invalid
from kandev.tasks import messaging
from kandev.tasks.caller import Caller
from kandev.tasks.create import create_task_for_agent
from tests.api.conftest import InProcess
from tests.tasks.turns import run_turn

FIXED = "It cannot be changed."
REFUSED = "Nothing runs on it."
VARIABLES = [{"key": "TOKEN", "value": "hunter2", "secret": True}]


class Row(NamedTuple):
    sample: Any  # a function where it needs the database or the time
    new_session: bool | str
    more_rights: bool | str


FIELDS = {
    AgentProfile: {
        "id": Row("0123456789ab", new_session=FIXED, more_rights=False),
        "created_at": Row(timezone.now, new_session=False, more_rights=False),
        "deleted_at": Row(timezone.now, new_session=REFUSED, more_rights=REFUSED),
        "agent": Row(lambda: catalogue_agent("cursor"), new_session=FIXED, more_rights=True),
        "name": Row("Another name", new_session=False, more_rights=False),
        "model": Row("demo-costly", new_session=True, more_rights=False),
        "fallback_model": Row("demo-costly", new_session=True, more_rights=False),
        "auto_fallback": Row(True, new_session=True, more_rights=False),
        "mode": Row("auto", new_session=True, more_rights=True),
        "auto_approve": Row(True, new_session=True, more_rights=True),
        "enabled": Row(False, new_session=REFUSED, more_rights=REFUSED),
        "config_options": Row({"effort": "high"}, new_session=True, more_rights=False),
        "cli_flags": Row(["--yolo"], new_session=True, more_rights=True),
        "command_prefix": Row("nice", new_session=True, more_rights=True),
        "env_vars": Row(VARIABLES, new_session=True, more_rights=True),
    },
    ExecutorProfile: {
        "id": Row("0123456789ab", new_session=FIXED, more_rights=False),
        "created_at": Row(timezone.now, new_session=False, more_rights=False),
        "executor": Row(lambda: Executor.objects.get(pk="local"), new_session=FIXED, more_rights=True),
        "name": Row("Another name", new_session=False, more_rights=False),
        "prepare_script": Row("make", new_session=False, more_rights=False),
        "env_vars": Row(VARIABLES, new_session=True, more_rights=True),
    },
}
each_field = pytest.mark.parametrize(
    ("model", "name"), [(model, field.name) for model in FIELDS for field in model._meta.concrete_fields]
)


def sample(model, name):
    value = FIELDS[model][name].sample
    return {name: value() if callable(value) else value}


def create(owner, model, /, **fields):
    if model is AgentProfile:
        return create_profile(owner, **{"agent": catalogue_agent("demo"), "name": "Plain"} | fields)
    return create_executor_profile(owner, **{"executor": Executor.objects.get(pk="worktree"), "name": "Plain"} | fields)


@pytest.fixture
def task(owner, make_task):
    profile, executor_profile = (create(owner, model, name="First") for model in FIELDS)
    return make_task(agent_profile_id=profile.pk, executor_profile_id=executor_profile.pk, start_agent=True)


def test_the_table_has_every_field_and_no_other():
    for model, rows in FIELDS.items():
        assert set(rows) == {field.name for field in model._meta.concrete_fields}


@each_field
def test_whether_a_change_needs_a_new_session(owner, task, model, name):
    expected = FIELDS[model][name].new_session
    if expected == FIXED:
        field, (value,) = model._meta.get_field(name).attname, sample(model, name).values()
        path = f"/agent-profiles/{task.agent_profile_id}"
        path = path if model is AgentProfile else f"/executor-profiles/{task.executor_profile_id}"
        assert InProcess(owner).refused(400, "PATCH", path, {field: getattr(value, "pk", value)})["field"] == field
        return
    run_turn(task)
    if model is AgentProfile:
        update_profile(owner, task.agent_profile, force=True, **sample(model, name))
    else:
        update_executor_profile(owner, task.executor_profile, **sample(model, name))
    if expected == REFUSED:
        with pytest.raises(Conflict, match=r"disabled|deleted"):
            messaging.send_message(owner, task, "More")
    else:
        assert (messaging.send_message(owner, task, "More").session != task.latest_session) == expected


@each_field
def test_whether_a_difference_is_more_rights(owner, task, model, name):
    expected = FIELDS[model][name].more_rights
    argument = "agent_profile_id" if model is AgentProfile else "executor_profile_id"
    other = create(owner, model, **sample(model, name))

    def delegate():
        return create_task_for_agent(Caller(owner, task.latest_session), title="Child", **{argument: other.pk})

    if expected == REFUSED:
        with pytest.raises(Invalid, match=r"disabled|deleted"):
            delegate()
    else:
        assert delegate().state == ("awaiting_approval" if expected else "queued")
