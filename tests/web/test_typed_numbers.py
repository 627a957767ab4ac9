"""Every number field of the pages and the API. tests/core/test_numbers.py has the spellings."""

import json

import pytest

from kandev.accounts.credentials import issue_token
from kandev.preferences.services import settings_of, update_settings

SETTINGS = "/settings/task-actions/"


@pytest.fixture
def client(client, owner):
    client.force_login(owner)
    return client


def test_a_budget_is_saved_as_meant_or_refused_by_name(client, owner):
    client.post(SETTINGS, {"task_budget_usd": "$2,50", "max_spawned_tasks": "1,000"})
    assert (settings_of(owner).task_budget_usd, settings_of(owner).max_spawned_tasks) == (2.5, 1000)
    refused = client.post(SETTINGS, {"task_budget_usd": "30-"}).text
    assert "Budget per task, in US dollars: “30-” is not a number." in refused
    assert 'value="30-"' in refused
    assert 'type="number"' not in refused
    assert settings_of(owner).task_budget_usd == 2.5


def test_a_slip_does_not_remove_a_wip_limit(client, steps):
    step = steps["Review"]
    address, name = step.workflow.get_absolute_url(), f"workflowstep-{step.pk}-wip_limit"
    client.post(address, {name: "3"})
    for typed in ("-0", "0.4", "3e", ""):
        refused = client.post(address, {name: typed}).text
        assert "Not saved. WIP limit: " in refused
        assert 'type="number"' not in refused
    step.refresh_from_db()
    assert step.wip_limit == 3


@pytest.mark.parametrize("name", ["daily_budget_usd", "max_spawned_tasks"])
def test_the_api_refuses_what_is_no_number_by_name(client, owner, name):
    update_settings(owner, **{name: 5})
    headers = {"Authorization": f"Bearer {issue_token(owner, 'Test')[1]}"}
    for value in ("NaN", "Infinity", "1e999", "1e-999", "-1", '"2,50"', '""', "true", "9" * 400):
        answer = client.patch("/api/v1/user/settings", f'{{"{name}": {value}}}', "application/json", headers=headers)
        assert answer.status_code == 400, value
        assert name in json.dumps(answer.json()), value
    assert getattr(settings_of(owner), name) == 5
