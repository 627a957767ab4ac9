import pytest

from kandev.accounts.credentials import issue_link, issue_token, user_for_link, user_for_token
from kandev.accounts.models import User
from kandev.errors import Conflict, Forbidden
from kandev.tasks import team
from kandev.tasks.create import create_task


@pytest.mark.parametrize("change", [{"is_active": False}, {"workspaces": []}])
def test_whoever_loses_a_workspace_has_their_agents_in_it_stopped(owner, member, workspace, make_profile, change):
    start = {"title": "Go", "workspace_id": workspace.pk, "agent_profile_id": make_profile().pk, "start_agent": True}
    workspace.members.add(member)
    theirs, ours = create_task(member, **start), create_task(owner, **start)
    team.change_user(owner, member, is_admin=False)
    assert theirs.sessions.get().state == "queued"
    team.change_user(owner, member, **change)
    assert [task.sessions.get().state for task in (theirs, ours)] == ["stopped", "queued"]


def test_letting_someone_back_in_revives_nothing(owner, member, client):
    team.change_user(owner, member, is_admin=True)
    client.force_login(member)
    token, link = issue_token(member, "Script")[1], issue_link(member).split("/")[2]
    team.invite(member, name="A friend")
    team.change_user(owner, member, is_active=False)
    team.change_user(owner, member, is_active=True)
    assert (user_for_token(token), user_for_link(link), client.get("/").status_code) == (None, None, 302)
    assert not team.open_invitations()


@pytest.mark.parametrize("change", [{"is_active": False}, {"is_admin": False}])
def test_an_admin_is_always_left(owner, member, client, change):
    with pytest.raises(Conflict):
        team.change_user(owner, owner, **change)
    client.force_login(owner)
    assert client.post(f"/admin/accounts/user/{owner.pk}/delete/", {"post": "yes"}).status_code == 403
    team.change_user(owner, member, is_admin=True)
    team.change_user(owner, User.objects.get(pk=member.pk), **change)
    with pytest.raises(Forbidden):  # their request was already under way
        team.change_user(member, owner, **change)


def test_revoking_a_token_tells_the_event_streams(owner, published, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        issue_token(owner, "Script")[0].delete()
    assert [(event.name, event.user_id) for event in published] == [("user.access.updated", owner.pk)]
