import pytest

from kandev.tasks.create import create_task


@pytest.mark.parametrize("how", ["removed from the workspace", "deactivated"])
def test_whoever_loses_a_workspace_has_their_agents_in_it_stopped(
    admin, owner, member, workspace, make_profile, published, django_capture_on_commit_callbacks, how
):
    start = {"title": "Go", "workspace_id": workspace.pk, "agent_profile_id": make_profile().pk, "start_agent": True}
    admin.open(workspace).save(members=[owner.pk, member.pk])
    assert member.workspaces.get() == workspace
    theirs, ours = create_task(member, **start), create_task(owner, **start)
    with django_capture_on_commit_callbacks(execute=True):
        if how == "deactivated":
            admin.open(member).save(is_active=None)
        else:
            admin.open(workspace).save(members=[])
    assert [task.sessions.get().state for task in (theirs, ours)] == ["stopped", "queued"]
    assert ("user.access.updated", member.pk) in [(event.name, event.user_id) for event in published]
