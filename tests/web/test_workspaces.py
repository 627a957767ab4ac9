import pytest

from kandev.agents.models import ExecutorProfile
from kandev.core import records
from kandev.git.command import git
from kandev.projects.models import Workspace
from kandev.projects.services import add_default_workflow, create_workspace

URL = "/settings/workspaces/"


@pytest.fixture(autouse=True)
def _signed_in(client, owner):
    client.force_login(owner)


@pytest.fixture
def url(workspace):
    return f"{URL}{workspace.pk}/"


def key(record, field):
    return f"{record._meta.model_name}-{record.pk}-{field}"


def test_one_save_sets_the_whole_chain(client, url, workspace, steps, make_profile):
    first, second, third = map(make_profile, "ABC")
    local = ExecutorProfile.objects.get(executor="local")
    data = {
        key(workspace, "default_agent_profile"): first.pk,
        key(workspace, "default_executor_profile"): local.pk,
        key(workspace.workflows.get(), "agent_profile"): second.pk,
        key(steps["Review"], "agent_profile"): third.pk,
    }
    assert "Agents will work in your own checkout" in client.post(url, data, follow=True).text
    workspace.refresh_from_db()
    workflow = workspace.workflows.get()
    assert (workspace.default_agent_profile, workspace.default_executor_profile) == (first, local)
    assert workflow.agent_profile == second
    assert [step.agent_profile for step in workflow.steps.all()] == [None, None, third, None]


def test_a_deleted_profile_stays_marked_until_it_is_cleared(client, url, workspace, make_profile):
    profile, picker = make_profile(), key(workspace, "default_agent_profile")
    records.update(workspace, default_agent_profile=profile)
    profile.delete()
    page = client.post(url, {key(workspace, "name"): "Store", picker: profile.pk}, follow=True).text
    assert f'<option value="{profile.pk}" selected>Cheap · demo-cheap (deleted)' in page
    assert page.count(f'<option value="{profile.pk}"') == 1
    assert Workspace.objects.values_list("name", "default_agent_profile").get() == ("Store", profile.pk)
    client.post(url, {picker: ""})
    assert Workspace.objects.get().default_agent_profile is None


def test_a_profile_deleted_while_it_was_picked_saves_nothing(client, url, workspace, steps, make_profile):
    profile = make_profile()
    profile.delete()
    page = client.post(url, {key(workspace, "name"): "Store", key(steps["Done"], "agent_profile"): profile.pk})
    assert "is deleted. Choose another." in page.text
    assert Workspace.objects.get().name == "Shop"


@pytest.mark.parametrize(
    ("folder", "reason"),
    [("shop", "already"), ("gone", "no folder"), ("", "not a git repository"), ("fresh", "has no commit yet")],
)
def test_a_bad_path_says_why(client, url, workspace, repository, tmp_path, folder, reason):
    git(tmp_path, "init", "fresh")
    assert reason in client.post(f"{url}repositories/", {"local_path": tmp_path / folder}).text
    assert workspace.repositories.count() == 1


def test_the_default_branch_must_exist(client, repository, checkout):
    url = f"{URL}repositories/{repository.pk}/"
    assert "has no branch “next”" in client.post(url, {"default_branch": "next"}).text
    git(checkout, "branch", "next")
    client.post(url, {"default_branch": "next"})
    repository.refresh_from_db()
    assert repository.default_branch == "next"


def test_removing_and_deleting_leave_the_folder(client, url, workspace, repository, checkout):
    client.post(f"{URL}repositories/{repository.pk}/remove/")
    assert not workspace.repositories.exists()
    assert "No workspaces yet" in client.post(f"{url}delete/", follow=True).text
    assert (checkout / "README.md").exists()


def test_a_member_reaches_only_their_own_workspaces(client, member, url, repository):
    client.force_login(member)
    assert "Shop" not in client.get(URL).text
    other = f"{URL}repositories/{repository.pk}/"
    for path in [url, f"{url}delete/", f"{url}repositories/", other, f"{other}remove/"]:
        assert (client.get(path).status_code, client.post(path).status_code) == (404, 404), path
    own = client.post(URL, {"name": "Mine"}).url
    assert client.get(own).status_code == 200
    assert client.post(f"{own}delete/").status_code == 403


def test_the_pages_take_a_fixed_number_of_queries(
    client, owner, url, workspace, make_profile, django_assert_num_queries
):
    for name in "ABC":
        profile = make_profile(name)
        create_workspace(owner, name=name, default_agent_profile=profile)
        add_default_workflow(workspace, name).steps.update(agent_profile=profile)
    # The session, the user, the inbox count and the workspaces.
    with django_assert_num_queries(4):
        client.get(URL)
    # Those, and the profiles, workflows, steps, executor profiles and repositories.
    with django_assert_num_queries(9):
        client.get(url)
