"""What named a profile that is then disabled or deleted fails closed, and shows the repair."""

import pytest

from kandev.agents.services import delete_profile, update_profile
from kandev.core import records
from kandev.errors import Refusal
from kandev.runner.claims import claim_turns
from kandev.sessions.models import Session
from kandev.tasks.create import create_task
from kandev.tasks.flow import start_task
from kandev.tasks.models import Task


@pytest.fixture(params=["disabled", "deleted"])
def lose(request, client, owner, make_profile):
    client.force_login(owner)
    make_profile("Spare")

    def lose(profile, page):
        assert f'href="{page}"' in client.get(f"/settings/agents/profiles/{profile.pk}/delete/").text
        if request.param == "deleted":
            delete_profile(owner, profile, force=True)
        else:
            update_profile(owner, profile, enabled=False, force=True)
        return request.param

    return lose


@pytest.mark.parametrize("holder", ["workspace", "workflow", "step"])
def test_a_setting_keeps_naming_it_and_starts_nothing(client, owner, workspace, make_profile, lose, holder):
    profile, workflow = make_profile(), workspace.workflows.get()
    if holder == "workspace":
        records.update(workspace, default_agent_profile=profile)
    else:
        records.update(workflow.steps.get(is_start_step=True) if holder == "step" else workflow, agent_profile=profile)
    page = f"/settings/workspaces/{workspace.pk}/" if holder == "workspace" else f"/settings/workflows/{workflow.pk}/"
    problem = lose(profile, page)
    with pytest.raises(Refusal, match=problem):
        create_task(owner, workspace_id=workspace.pk, title="A task", start_agent=True)
    assert f"selected>Cheap · {profile.model} ({problem})" in client.get(page).text
    assert not Session.objects.exists()


@pytest.mark.parametrize("state", ["idle", "blocked", "queued"])
def test_a_waiting_task_runs_nothing_and_offers_another_profile(client, owner, workspace, make_profile, lose, state):
    profile = make_profile()
    fields = {"workspace_id": workspace.pk, "agent_profile_id": profile.pk}
    task = create_task(owner, title="Waits", **fields)
    if state == "blocked":
        task.blockers.add(create_task(owner, title="First", **fields))
    if state != "idle":
        task = start_task(owner, task)
    assert task.state == state
    problem = lose(profile, task.get_absolute_url())
    assert "Choose another profile" in client.get(task.get_absolute_url()).text
    assert claim_turns() == []
    with pytest.raises(Refusal, match=problem):
        start_task(owner, Task.objects.get(pk=task.pk))
    assert Task.objects.get(pk=task.pk).agent_profile == profile
    records_kept = list(Session.objects.values_list("agent_profile", "profile_name"))
    assert records_kept == ([(profile.pk, "Cheap")] if state == "queued" else [])


@pytest.mark.parametrize("state", ["blocked", "queued"])
def test_the_repair_works_while_a_task_waits(client, owner, workspace, make_profile, lose, state):
    profile, other = make_profile(), make_profile("Other")
    task = create_task(owner, title="Waits", workspace_id=workspace.pk, agent_profile_id=profile.pk)
    if state == "blocked":
        task.blockers.add(create_task(owner, title="First", workspace_id=workspace.pk))
    start_task(owner, task)
    lose(profile, task.get_absolute_url())
    client.post(f"{task.get_absolute_url()}edit/", {"title": "Waits", "agent_profile_id": other.pk})
    assert Task.objects.get(pk=task.pk).active_profile == other
