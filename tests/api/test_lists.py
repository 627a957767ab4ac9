import pytest

from kandev.accounts.credentials import issue_token
from kandev.projects.models import Repository
from kandev.projects.services import add_default_workflow, create_workspace
from kandev.sessions import prompts
from kandev.sessions.messages import add_message
from kandev.sessions.models import PromptKind, Session, Turn
from kandev.tasks.models import Task


@pytest.fixture
def several(as_owner, owner, workspace, make_profile):
    """Three or more of everything."""
    for name in "abc":
        profile = make_profile(name)
        create_workspace(owner, name=name)
        add_default_workflow(workspace, name)
        issue_token(owner, name)
        Repository.objects.create(workspace=workspace, local_path=f"/{name}")
        as_owner.post("/tasks", workspace_id=workspace.pk, title=name, agent_profile_id=profile.pk)
        session = Session.objects.create(task=Task.objects.first(), agent_profile=profile)
        for text in "xyz":
            add_message(session, "agent", text)
        prompt = prompts.add(session.task, PromptKind.MESSAGE, name, author=owner, status="sent")
        Turn.objects.create(task=session.task, session=session, prompt=prompt, user=owner)
    return {"workspace": workspace.pk, "task": session.task_id, "session": session.pk}


def test_lists_take_a_fixed_number_of_queries(as_owner, several, django_assert_num_queries):
    # The token, the rows and their total; then one for the list's holder, and one for what each row embeds.
    for path, queries in {
        "/agents": 4,
        "/agent-profiles": 3,
        "/executors": 4,
        "/workspaces": 3,
        "/workspaces/{workspace}/repositories": 4,
        "/workspaces/{workspace}/workflows": 5,
        "/workspaces/{workspace}/tasks": 9,
        "/tasks/{task}/sessions": 4,
        "/tasks/{task}/turns": 4,
        "/tasks/{task}/messages": 4,
        "/task-sessions/{session}/messages": 4,
        "/user/tokens": 3,
    }.items():
        with django_assert_num_queries(queries):
            assert as_owner.get(path.format(**several))["total"] > 1


def test_a_page_of_a_list(as_owner, several):
    page = as_owner.get("/workspaces?limit=2&offset=1")
    assert ([workspace["name"] for workspace in page["workspaces"]], page["total"]) == (["a", "b"], 4)
    assert as_owner.get("/workspaces?offset=9") == {"workspaces": [], "total": 4}


@pytest.mark.parametrize("query", ["limit=0", "limit=1001", "limit=many", "offset=-1", f"offset={2**64}"])
def test_the_bounds_of_a_page(as_owner, query):
    assert as_owner.refused(400, "GET", f"/workspaces?{query}")["field"] == query.partition("=")[0]
