import pytest

from kandev.agents.models import AgentProfile
from kandev.checkouts.models import Checkout
from kandev.core.records import update
from kandev.projects.models import Workspace
from kandev.tasks.flow import start_task, stop_task
from kandev.tasks.models import Task

pytestmark = pytest.mark.parametrize("bulk", [False, True], ids=["single", "bulk"])


@pytest.mark.parametrize("whole_agent", [False, True], ids=["profile", "agent"])
def test_a_profile_is_only_marked_and_what_named_it_keeps_the_id(
    admin, task, bulk, whole_agent, published, django_capture_on_commit_callbacks
):
    profile = task.agent_profile
    update(task.workspace, default_agent_profile=profile)

    page = admin.confirm_deletion(profile.agent if whole_agent else profile, bulk)
    assert "The workspace “Shop” names “Cheap”" in page.text and "The task “Fix login”" in page.text
    with django_capture_on_commit_callbacks(execute=True):
        page.submit()

    deleted = AgentProfile.objects.get()
    assert (deleted.problem, bool(deleted.agent.deleted_at)) == ("deleted", whole_agent)
    assert Workspace.objects.get().default_agent_profile_id == Task.objects.get().agent_profile_id == profile.pk
    assert "agent_profile.deleted" in [event.name for event in published]
    assert profile.pk not in admin.open(AgentProfile, "changelist").text
    assert profile.pk in admin.open(AgentProfile, "changelist", "?deleted=yes").text
    assert 'name="_save"' not in admin.open(profile).text


def test_a_task_at_rest_is_deleted_and_announced(
    owner, admin, task, bulk, published, django_capture_on_commit_callbacks
):
    stop_task(start_task(owner, task))
    page = admin.confirm_deletion(task, bulk)
    assert "1 session" in page.text
    with django_capture_on_commit_callbacks(execute=True):
        page.submit()
    assert not Task.objects.exists()
    assert [event.name for event in published] == ["task.updated", "task.deleted"]


@pytest.mark.parametrize(
    ("since", "way_out"),
    [
        ({"state": "running"}, "Stop it first"),
        ({"path": "/work"}, "Archive it instead"),
        ({"branch": "kandev/x"}, "on its own page"),
    ],
)
def test_a_busy_task_or_one_with_a_worktree_is_kept(admin, task, bulk, since, way_out):
    page = admin.confirm_deletion(task, bulk)
    (Task if "state" in since else Checkout).objects.update(**since)
    assert way_out in page.submit().text
    assert Task.objects.exists()


def test_an_empty_workspace_is_deleted(admin, workspace, bulk):
    admin.confirm_deletion(workspace, bulk).submit()
    assert not Workspace.objects.exists()
