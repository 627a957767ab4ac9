"""Whatever the admin deletes is in the history, and so is who joined."""

import pytest

from kandev.accounts.models import User
from kandev.agents import services
from kandev.agents.models import Executor
from kandev.history.models import Entry
from kandev.history.subjects import KINDS
from kandev.preferences.models import UserSettings
from kandev.preferences.services import settings_of, update_settings
from kandev.projects.services import add_default_workflow
from kandev.tasks import team
from kandev.utilities.services import create_utility
from tests.admin.conftest import Admin

each_way = pytest.mark.parametrize("bulk", [False, True], ids=["one", "selected"])


def delete(client, record, bulk):
    Admin(client).confirm_deletion(record, bulk).submit()


@each_way
def test_deleting_any_kind_of_setting_is_recorded(client, owner, workspace, repository, steps, make_profile, bulk):
    client.force_login(owner)
    profile, agent = make_profile(), services.create_agent(owner, name="Mine", command=["mine"])
    with_its_agent = services.create_profile(owner, agent, name="Goes too")
    records = [
        update_settings(owner, daily_budget_usd=5),
        create_utility(owner, name="Custom", prompt="Hello", agent_profile_id=profile.pk),
        services.create_executor_profile(owner, Executor.objects.get(pk="local"), name="Set-up"),
        *(profile, agent, repository, steps["Done"], add_default_workflow(workspace, "Second"), workspace),
    ]
    assert set(map(type, records)) == set(KINDS)
    for record in records:
        delete(client, record, bulk)
        assert Entry.objects.filter(record_id=record.pk, source="admin", user_name="owner").exists(), record
    assert Entry.objects.filter(record_id=with_its_agent.pk, action="deleted").exists()


def test_deleted_user_settings_are_recorded_as_reset_and_can_be_set_back(client, owner, member):
    client.force_login(owner)
    delete(client, update_settings(member, daily_budget_usd=5), bulk=False)
    [entry] = Entry.objects.visible_to(member)
    assert (entry.before, entry.after, UserSettings.objects.count()) == ("$5.00", "No limit", 0)
    client.post(f"/settings/history/{entry.pk}/undo/", {"seen": entry.pk})
    assert (settings_of(member).daily_budget_usd, settings_of(owner).daily_budget_usd) == (5, None)


@each_way
def test_deleting_a_user_records_their_settings_and_memberships(client, owner, member, workspace, bulk):
    client.force_login(owner)
    workspace.members.add(member)
    update_settings(member, daily_budget_usd=5)
    delete(client, member, bulk)
    assert not User.objects.filter(username="member").exists()
    assert set(Entry.objects.values_list("kind", "action", "label", "after", "owner")) == {
        ("settings", "deleted", "", "", None),
        ("workspace", "changed", "Member member", "Removed", None),
    }


@pytest.mark.parametrize("signed_in", [False, True])
def test_an_accepted_invitation_names_who_joined(client, owner, workspace, signed_in):
    if signed_in:
        client.force_login(owner)
    _, path = team.invite(owner, name="Ada", workspaces=[workspace])
    client.post(path, {"username": "ada", "password1": "a long way round", "password2": "a long way round"})
    assert list(Entry.objects.values_list("user_name", "label", "after")) == [("ada", "Member ada", "Added")]
