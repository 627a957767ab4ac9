import pytest
from hypothesis import settings

from kandev.accounts.models import User
from kandev.accounts.users import ensure_owner
from kandev.agents.services import catalogue_agent, create_profile
from kandev.core.live import hub
from kandev.git.command import git
from kandev.git.repository import create_repository
from kandev.projects.services import add_repository, create_workspace
from tests.harness import Kandev

collect_ignore = ["faults", "real_agents"]  # scripts/test-faults and scripts/test-real-agents run these

Kandev.forked = True

settings.register_profile("kandev", derandomize=True, database=None, deadline=None, max_examples=100)
settings.load_profile("kandev")


@pytest.fixture
def owner(db):
    return ensure_owner()


@pytest.fixture
def member(db):
    return User.objects.create_user("member")


@pytest.fixture
def make_profile(owner):
    def make(name="Cheap", **fields):
        return create_profile(owner, catalogue_agent("demo"), name=name, **{"model": "demo-cheap"} | fields)

    return make


@pytest.fixture
def workspace(owner):
    return create_workspace(owner, name="Shop")


@pytest.fixture
def steps(workspace):
    """The default workflow's steps, by name."""
    return {step.name: step for step in workspace.workflows.get().steps.all()}


@pytest.fixture
def checkout(tmp_path):
    create_repository(tmp_path / "shop", {"README.md": "# Shop\n"})
    return tmp_path / "shop"


@pytest.fixture
def repository(workspace, checkout):
    return add_repository(workspace, local_path=str(checkout))


@pytest.fixture
def second_repository(workspace, repository, tmp_path):
    """Its default branch is `trunk`."""
    create_repository(tmp_path / "website", {"README.md": "# Website\n"})
    git(tmp_path / "website", "branch", "trunk")
    return add_repository(workspace, local_path=str(tmp_path / "website"), default_branch="trunk")


@pytest.fixture
def published(monkeypatch):
    """The events that were delivered. They follow a commit, so use `django_capture_on_commit_callbacks`."""
    events = []
    monkeypatch.setattr(hub, "deliver", lambda *more: events.extend(more))
    return events


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One real server for the tests that need an agent to run. Each makes its own workspace and profiles."""
    with Kandev(tmp_path_factory.mktemp("server")).migrated() as kandev:
        yield kandev
    assert "Traceback" not in kandev.log, kandev.log


@pytest.fixture(scope="session")
def _owner_client(server):
    client = server.client()
    return client, client.get("/user/settings")["settings"]


@pytest.fixture
def api(_owner_client):
    """The owner's client for that server, with the default settings."""
    client, defaults = _owner_client
    # The default limits would release what an earlier test left held.
    for task in client.get("/inbox?limit=1000")["tasks"]:
        if task["state"] == "awaiting_approval":
            client.post(f"/tasks/{task['id']}/stop-all")
    client.patch("/user/settings", **defaults)
    return client
