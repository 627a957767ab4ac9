import shlex

import pytest

from kandev.agents.catalogue import CATALOGUE
from kandev.agents.models import Agent
from kandev.agents.services import create_agent, create_profile
from kandev.core import records
from tests.harness import DEMO
from tests.markup import post_forms

URL = "/settings/agents/"


@pytest.fixture(autouse=True)
def _signed_in(client, owner):
    client.force_login(owner)


def test_a_missing_agent_shows_how_to_get_it(client):
    Agent.objects.filter(kind="opencode").update(command=["/nowhere/opencode"])
    page = client.get(URL)
    assert "OpenCode" in [item.agent.name for item in page.context["missing"]]
    assert CATALOGUE["opencode"].install in page.text
    assert CATALOGUE["opencode"].sign_in in page.text


def test_a_command_line_is_split_and_nothing_is_launched(client, tmp_path):
    command = ["touch", str(tmp_path / "was launched")]
    client.post(f"{URL}new/", {"name": "Mine", "command": shlex.join(command)}, follow=True)
    assert Agent.objects.get(name="Mine").command == command
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("command", "reason"), [('agent "--acp', "Check its quotes"), ('""', "Give the command")])
def test_a_bad_command_adds_nothing(client, command, reason):
    assert reason in client.post(f"{URL}new/", {"name": "Mine", "command": command}).text
    assert not Agent.objects.filter(name="Mine").exists()


def test_an_agent_from_the_catalogue_can_be_moved_deleted_and_added_again(client):
    agent = Agent.objects.get(kind="codex")
    client.post(f"{URL}{agent.pk}/", {"command": "'/opt/my tools/codex-acp'"})
    assert Agent.objects.get(kind="codex").argv == ["/opt/my tools/codex-acp"]
    client.post(f"{URL}{agent.pk}/delete/")
    assert "Add Codex" in client.get(f"{URL}new/").text
    client.post(f"{URL}new/", {"kind": "codex"})
    assert Agent.objects.live().get(kind="codex").argv == ["codex-acp"]


@pytest.mark.parametrize(
    ("command", "shown"),
    [(DEMO, "2 models"), ([*DEMO, "--signed-out"], "is not signed in"), (["/nowhere/agent"], "Not installed")],
)
def test_refreshing_shows_the_models_or_why_not(client, owner, command, shown):
    agent = create_agent(owner, name="Mine", command=command)
    assert shown in client.post(f"{URL}{agent.pk}/refresh/", follow=True).text


def test_deleting_an_agent_first_lists_what_uses_its_profiles(client, make_profile, workspace):
    profile = make_profile()
    records.update(workspace, default_agent_profile=profile)
    url = f"{URL}{profile.agent_id}/delete/"
    page = client.post(url).text
    assert "Workspace “Shop”" in page
    records.update(workspace.workflows.get(), agent_profile=profile)
    page = client.post(url, post_forms(page)[-1].hidden).text
    assert "Nothing was deleted" in page
    assert "Workflow “" in page
    assert Agent.objects.live().filter(kind="demo").exists()
    client.post(url, post_forms(page)[-1].hidden)
    profile.refresh_from_db()
    assert profile.problem == "deleted"


def test_a_member_only_reads(client, member, make_profile):
    profile = make_profile()
    client.force_login(member)
    page = client.get(URL).text
    assert "Cheap" in page
    assert "Add profile" not in page
    assert "Save changes" not in client.get(f"{URL}profiles/{profile.pk}/").text
    agent = f"{profile.agent_id}/"
    paths = ["new/", agent, f"{agent}refresh/", f"{agent}delete/", f"{agent}profiles/new/"]
    for path in [*paths, f"profiles/{profile.pk}/", f"profiles/{profile.pk}/delete/"]:
        assert client.post(URL + path, {"name": "Mine", "redraw": "list-models"}).status_code == 403, path
    assert Agent.objects.get(kind="demo").probed_at is None


def test_the_list_takes_a_fixed_number_of_queries(client, owner, django_assert_num_queries):
    for name in "ABC":
        create_profile(owner, create_agent(owner, name=name, command=DEMO), name=name)
    # The session, the user, the inbox count, the agents and their profiles.
    with django_assert_num_queries(5):
        client.get(URL)
