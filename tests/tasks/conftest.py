import pytest

from kandev.tasks.caller import Caller
from kandev.tasks.create import create_task


@pytest.fixture
def make_task(owner, workspace):
    def make(title="A task", **fields):
        return create_task(owner, title=title, **{"workspace_id": workspace.pk} | fields)

    return make


@pytest.fixture
def costly(make_profile):
    return make_profile("Costly", model="demo-costly")


@pytest.fixture
def cheap(make_profile):
    return make_profile("Cheap")


@pytest.fixture
def caller(owner, make_task, costly):
    """The agent of a task that runs on the costly profile."""
    return Caller(owner, make_task("Parent", agent_profile_id=costly.pk, start_agent=True).latest_session)
