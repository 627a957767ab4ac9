"""An open page asks whether its address still shows anything."""

import re

import pytest

from kandev.accounts.browsers import browsers_of
from kandev.accounts.models import User
from kandev.agents import services
from kandev.notifications.targets import add_target
from kandev.projects.services import add_default_workflow, delete_workspace, remove_repository
from kandev.projects.workflows import delete_workflow
from kandev.tasks import team
from kandev.tasks.archiving import delete_task
from kandev.tasks.create import create_task
from kandev.utilities.services import create_utility, delete_utility
from tests.markup import words_of


@pytest.fixture
def after(client, django_capture_on_commit_callbacks):
    """Open pages, make a change, and give each page's recheck."""

    def recheck(change, *addresses):
        versions = {address: re.search(r'data-version="(.+?)"', client.get(address).text)[1] for address in addresses}
        with django_capture_on_commit_callbacks(execute=True):
            change()
        return [client.get(one, headers={"Kandev-Recheck": seen}) for one, seen in versions.items()]

    return recheck


def assert_gone(answers, words):
    for answer in answers:
        assert (answer.status_code, answer.has_header("Kandev-Gone")) == (200, True)
        assert words in words_of(answer)


def test_the_pages_of_whatever_is_deleted_say_so(client, owner, workspace, repository, make_profile, after):
    client.force_login(owner)
    task = create_task(owner, workspace_id=workspace.pk, title="Doomed")
    workflow, profile = add_default_workflow(workspace, "Second"), make_profile()
    agent = services.create_agent(owner, name="Mine", command=["mine"])
    utility = create_utility(owner, name="Custom", prompt="Hello", agent_profile_id=profile.pk)
    board, person = f"/?workspace={workspace.pk}", User.objects.create_user("leaver")
    for kind, delete, *addresses in [
        ("task", lambda: delete_task(task), task.get_absolute_url(), f"/tasks/{task.pk}/changes/"),
        ("workflow", lambda: delete_workflow(workflow), workflow.get_absolute_url(), f"{board}&workflow={workflow.pk}"),
        ("utility", lambda: delete_utility(owner, utility), f"/settings/utility-agents/{utility.pk}/"),
        ("profile", lambda: services.delete_profile(owner, profile), f"/settings/agents/profiles/{profile.pk}/"),
        ("agent", lambda: services.delete_agent(owner, agent), f"/settings/agents/{agent.pk}/"),
        ("repository", lambda: remove_repository(repository), f"/settings/workspaces/repositories/{repository.pk}/"),
        ("workspace", lambda: delete_workspace(owner, workspace), workspace.get_absolute_url(), board),
        ("user", person.delete, f"/settings/team/{person.pk}/"),
    ]:
        answers = after(delete, *addresses)
        assert_gone(answers, f"That {kind}")
        assert_gone(answers, "deleted")


def test_a_page_is_drawn_again_only_after_a_removal(client, owner, workspace, after):
    client.force_login(owner)
    [unchanged] = after(lambda: create_task(owner, workspace_id=workspace.pk, title="New"), "/")
    assert unchanged.status_code == 204
    target, (invitation, _) = add_target(owner, "json://localhost/", "Pager"), team.invite(owner, name="Pager")
    for record, address in [(target, "/settings/notifications/"), (invitation, "/settings/team/")]:
        [fresh] = after(record.delete, address)
        assert (fresh.status_code, fresh.has_header("Kandev-Gone"), "Pager" in fresh.text) == (200, False, False)


def test_a_recheck_leaves_a_message_for_the_page_that_it_is_meant_for(client, owner, workspace, after):
    client.force_login(owner)
    task = create_task(owner, workspace_id=workspace.pk, title="Doomed")
    seen = re.search(r'name="seen" value="(\w+)"', client.get(f"/tasks/{task.pk}/delete/").text)[1]
    after(lambda: client.post(f"/tasks/{task.pk}/delete/", {"seen": seen}), "/inbox/")
    assert "Deleted “Doomed”" in client.get("/").text


def test_lost_access_is_explained(client, owner, member, workspace, after):
    team.change_user(owner, member, is_admin=True, workspaces=[workspace])
    client.force_login(member)
    forbidden, reduced = after(
        lambda: team.change_user(owner, member, is_admin=False), "/settings/team/", "/settings/agents/"
    )
    assert_gone([forbidden, reduced], "You are no longer an admin")
    assert ("Reload" in forbidden.text, "Reload" in reduced.text) == (False, True)
    removed = after(lambda: team.set_members(owner, workspace, [owner]), workspace.get_absolute_url())
    assert_gone(removed, "you do not have access")
    for end in (browsers_of(member).delete, lambda: team.change_user(owner, member, is_active=False)):
        client.force_login(member)
        [answer] = after(end, "/inbox/")
        assert_gone([answer], "You are signed out")
        assert 'href="/sign-in/?next=%2Finbox%2F"' in answer.text
    client.force_login(owner)
    assert_gone(after(lambda: client.force_login(User.objects.create_user("other")), "/inbox/"), "signed in as other")
