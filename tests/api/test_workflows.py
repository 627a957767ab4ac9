import pytest

from kandev.projects.services import add_default_workflow
from kandev.tasks.models import Task


def move_to(step_id):
    return {"on_turn_start": [{"type": "move_to_step", "config": {"step_id": step_id}}]}


def test_steps_are_added_reordered_and_deleted(as_owner, steps):
    path = f"/workflows/{steps['Done'].workflow_id}"
    added = as_owner.post(f"{path}/steps", name="QA", is_start_step=True)
    listed = as_owner.get(path)["steps"]
    assert [step["name"] for step in listed] == ["Backlog", "In Progress", "Review", "QA", "Done"]
    assert [step["name"] for step in listed if step["is_start_step"]] == ["QA"]

    order = [step["id"] for step in reversed(listed)]
    as_owner.refused(400, "POST", f"{path}/reorder", {"step_ids": order[1:]})
    assert [step["id"] for step in as_owner.post(f"{path}/reorder", step_ids=order)["steps"]] == order

    for pk in set(order) - {added["id"]}:
        as_owner.call("DELETE", f"/workflow-steps/{pk}")
    assert "only step" in as_owner.refused(409, "DELETE", f"/workflow-steps/{added['id']}")["error"]
    assert "only workflow" in as_owner.refused(409, "DELETE", path)["error"]


def test_what_is_in_use_is_kept(as_owner, workspace, steps, task):
    spare = add_default_workflow(workspace, "Spare")
    links = {"events": move_to(steps["Done"].pk), "pull_from_step_id": steps["Backlog"].pk}
    as_owner.patch(f"/workflow-steps/{steps['Review'].pk}", **links)

    for name, cause in {"In Progress": "holds 1 task", "Done": "moves tasks", "Backlog": "pulls tasks"}.items():
        assert cause in as_owner.refused(409, "DELETE", f"/workflow-steps/{steps[name].pk}")["error"]
    as_owner.refused(409, "DELETE", f"/workflows/{steps['Done'].workflow_id}")
    assert as_owner.call("DELETE", f"/workflows/{spare.pk}") == {"deleted": True}


def test_moves_and_pulls_stay_in_the_workflow_and_form_no_circle(as_owner, workspace, steps):
    foreign = add_default_workflow(workspace, "Other").start_step().pk
    as_owner.patch(f"/workflow-steps/{steps['Done'].pk}", pull_from_step_id=steps["Review"].pk)
    wrong = [
        *({"pull_from_step_id": pk} for pk in (foreign, steps["Review"].pk, steps["Done"].pk)),
        *({"events": move_to(pk)} for pk in (foreign, ["a list"])),
        {"events": {"on_enter": [{"type": "set_session_mode"}]}},
    ]
    for body in wrong:
        assert as_owner.refused(400, "PATCH", f"/workflow-steps/{steps['Review'].pk}", body)["field"] in body


def test_a_new_pull_and_a_higher_limit_act_at_once(as_owner, workspace, steps):
    for title in "abc":
        as_owner.post("/tasks", workspace_id=workspace.pk, title=title, workflow_step_id=steps["Backlog"].pk)
    path, pulled = f"/workflow-steps/{steps['Review'].pk}", Task.objects.filter(workflow_step=steps["Review"])

    as_owner.patch(path, wip_limit=1, pull_from_step_id=steps["Backlog"].pk)
    assert pulled.count() == 1
    as_owner.patch(path, wip_limit=2)
    assert pulled.count() == 2


@pytest.mark.parametrize("content_type", ["application/yaml", "application/x-www-form-urlencoded", "application/json"])
def test_a_second_opinion_travels_to_another_workspace(as_owner, workspace, make_profile, content_type):
    path, reviewer = f"/workspaces/{workspace.pk}/workflows", make_profile()
    assert as_owner.refused(400, "POST", path, {"template": "second-opinion"})["field"] == "review_profile_id"
    made = as_owner.post(path, template="second-opinion", review_profile_id=reviewer.pk)
    file = as_owner.http.get(f"/api/v1/workflows/{made['id']}/export").content
    reviewer.delete()
    twin, path = make_profile("Twin"), f"/workspaces/{as_owner.post('/workspaces', name='Other')['id']}/workflows"

    [question] = as_owner.refused(400, "POST", f"{path}/import", file)["profiles"]
    url = f"/api/v1{path}/import?use_profile={question['key']}:{twin.pk}"
    answer = as_owner.http.generic("POST", url, file, content_type).json()

    assert answer == {"created": ["Second opinion"], "skipped": [], "left_out": []}
    assert as_owner.get(path)["workflows"][1]["steps"][2]["agent_profile_id"] == twin.pk
