import pytest

from kandev.sessions.messages import add_message
from kandev.sessions.models import Session
from kandev.tasks.models import Task
from tests.tasks.turns import run_turn


def test_a_new_task_says_where_its_profile_came_from(as_owner, workspace, repository, steps, make_profile):
    profile = make_profile()
    as_owner.patch(f"/workspaces/{workspace.pk}", default_agent_profile_id=profile.pk)

    task = as_owner.post("/tasks", workspace_id=workspace.pk, title="Fix login", description="It fails.")

    assert (task["agent_profile_id"], task["profile_source"], task["model"]) == (profile.pk, "workspace", "demo-cheap")
    assert [entry["source"] for entry in task["profile_trace"] if entry["won"]] == ["workspace"]
    assert (task["state"], task["parent_id"], task["archived"]) == ("idle", None, False)
    assert (task["repository_id"], task["workflow_step_id"]) == (repository.pk, steps["In Progress"].pk)
    assert as_owner.get(f"/tasks/{task['id']}") == task | {"place_in_queue": None}


def test_starting_without_a_profile_creates_nothing(as_owner, workspace):
    body = {"workspace_id": workspace.pk, "title": "Fix login", "start_agent": True}
    answer = as_owner.refused(400, "POST", "/tasks", body)
    assert (answer["code"], answer["field"]) == ("no_profile", "agent_profile_id")
    assert not Task.objects.exists()


def test_a_patch_changes_only_what_it_names(as_owner, task):
    assert as_owner.patch(f"/tasks/{task['id']}", title="Fix logout") == task | {"title": "Fix logout"}


def test_start_and_stop(as_owner, task):
    path = f"/tasks/{task['id']}"
    assert as_owner.call("POST", f"{path}/start")["state"] == "queued"
    assert as_owner.refused(409, "POST", f"{path}/start")["code"] == "already_running"
    assert as_owner.call("POST", f"{path}/stop")["state"] == "idle"

    [session] = as_owner.sessions(task)
    assert (session["state"], session["profile_name"], session["requested_model"]) == ("stopped", "Cheap", "demo-cheap")
    assert (session["model_outcome"], session["cost_usd"], session["models_used"]) == (None, None, [])
    assert as_owner.get(f"/task-sessions/{session['id']}") == session


def test_only_a_waiting_task_is_approved(as_owner, task):
    assert as_owner.refused(409, "POST", f"/tasks/{task['id']}/approve")["code"] == "not_waiting"
    path = f"/tasks/{task['id']}"
    as_owner.post(f"{path}/start")
    run_turn(Task.objects.get(), cost_usd=2)
    as_owner.patch("/user/settings", task_budget_usd=1)
    assert as_owner.post(f"{path}/start")["state"] == "awaiting_approval"
    assert as_owner.post(f"/tasks/{task['id']}/approve")["state"] == "queued"


def test_a_move_sets_off_the_steps_events(as_owner, task, steps):
    path = f"/tasks/{task['id']}/move"
    assert as_owner.post(path, workflow_step_id=steps["Backlog"].pk)["state"] == "idle"
    assert as_owner.post(path, workflow_step_id=steps["In Progress"].pk)["state"] == "queued"


@pytest.mark.parametrize(
    ("query", "titles"),
    [("", ["Kept"]), ("?archived=true", ["Fix login"]), ("?archived=all", ["Fix login", "Kept"])],
)
def test_archived_tasks_are_listed_on_request(as_owner, workspace, task, query, titles):
    as_owner.post("/tasks", workspace_id=workspace.pk, title="Kept")
    assert as_owner.post(f"/tasks/{task['id']}/archive")["archived"] is True

    assert [one["title"] for one in as_owner.get(f"/workspaces/{workspace.pk}/tasks{query}")["tasks"]] == titles
    assert as_owner.post(f"/tasks/{task['id']}/unarchive")["archived"] is False


def test_a_message_joins_the_conversation(as_owner, task):
    sent = as_owner.post(f"/tasks/{task['id']}/messages", text="Go on")

    assert (sent["type"], sent["text"], sent["status"]) == ("user", "Go on", "queued")
    assert isinstance(sent["id"], str)
    assert as_owner.messages(task) == [sent]
    assert as_owner.refused(400, "POST", f"/tasks/{task['id']}/messages", {"text": " "})["field"] == "text"


def test_detail_comes_with_one_message_only(as_owner, task):
    as_owner.post(f"/tasks/{task['id']}/start")
    add_message(Session.objects.get(), "tool_call", "Read", detail={"output": "long"})

    [listed] = as_owner.messages(task, "tool_call")
    assert "detail" not in listed
    assert as_owner.get(f"/messages/{listed['id']}") == listed | {"detail": {"output": "long"}}


@pytest.mark.parametrize(("allow", "option"), [(True, "yes"), (False, "no")])
def test_the_first_answer_to_a_request_wins(as_owner, task, allow, option):
    as_owner.post(f"/tasks/{task['id']}/start")
    options = [{"id": "no", "kind": "reject_once"}, {"id": "yes", "kind": "allow_once"}]
    request = add_message(
        Session.objects.get(), "permission", "Write", status="open", data={"options": options, "scope": ""}
    )

    answered = as_owner.post(f"/messages/{request.pk}/answer", allow=allow)

    assert (answered["status"], answered["data"]["answer"]["option_id"]) == ("answered", option)
    as_owner.refused(409, "POST", f"/messages/{request.pk}/answer", {"allow": not allow})


def test_the_sample_is_for_admins(as_owner, as_member):
    as_member.refused(403, "POST", "/sample")
    task = as_owner.post("/sample")
    assert (task["state"], task["model"]) == ("queued", "demo-costly")


def test_the_repository_changes_only_at_rest_and_within_the_workspace(as_owner, task, second_repository, checkout):
    url = f"/tasks/{task['id']}"
    other = as_owner.post("/workspaces", name="Other")
    foreign = as_owner.post(f"/workspaces/{other['id']}/repositories", local_path=str(checkout))
    as_owner.refused(404, "PATCH", url, {"repository_id": foreign["id"]})

    assert as_owner.patch(url, repository_id=second_repository.pk)["base_branch"] == "trunk"
    assert as_owner.patch(url, base_branch="main")["repository_id"] == second_repository.pk
    as_owner.refused(400, "PATCH", url, {"title": "Lost", "base_branch": "nowhere"})
    assert as_owner.patch(url, repository_id=second_repository.pk)["base_branch"] == "main"

    as_owner.post(f"{url}/start")
    assert as_owner.refused(409, "PATCH", url, {"repository_id": None})["code"] == "already_running"
    as_owner.post(f"{url}/stop")
    cleared = as_owner.patch(url, repository_id=None)
    assert (cleared["title"], cleared["repository_id"], cleared["base_branch"]) == ("Fix login", None, "")
