import pytest

from kandev.projects.services import add_default_workflow


def test_a_new_workspace_has_the_default_workflow(as_member):
    workspace = as_member.post("/workspaces", name="Mine")

    assert as_member.get("/workspaces")["workspaces"] == [workspace]
    [workflow] = as_member.get(f"/workspaces/{workspace['id']}/workflows")["workflows"]
    steps = [(step["name"], step["is_start_step"]) for step in workflow["steps"]]
    assert steps == [("Backlog", False), ("In Progress", True), ("Review", False), ("Done", False)]


@pytest.mark.parametrize("nothing", [None, ""])
@pytest.mark.parametrize(
    ("path", "field"),
    [
        ("/workspaces/{0.workflow.workspace_id}", "default_agent_profile_id"),
        ("/workflows/{0.workflow_id}", "agent_profile_id"),
        ("/workflow-steps/{0.pk}", "agent_profile_id"),
    ],
)
def test_a_reference_is_set_kept_and_cleared(as_owner, steps, make_profile, path, field, nothing):
    path, profile, deleted = path.format(steps["Review"]), make_profile(), make_profile("Old")
    deleted.delete()

    as_owner.patch(path, **{field: profile.pk})
    for wrong in ("unknown", deleted.pk):
        assert as_owner.refused(400, "PATCH", path, {field: wrong})["field"] == field
    assert as_owner.patch(path, name="Renamed")[field] == profile.pk
    assert as_owner.patch(path, **{field: nothing})[field] is None


def test_a_repository_is_added_changed_and_removed(as_owner, workspace, checkout):
    listing = f"/workspaces/{workspace.pk}/repositories"
    added = as_owner.post(listing, local_path=str(checkout))
    path = f"/repositories/{added['id']}"
    assert (added["name"], added["default_branch"]) == ("shop", "main")

    assert "already" in as_owner.refused(400, "POST", listing, {"local_path": str(checkout)})["error"]
    assert as_owner.refused(400, "PATCH", path, {"default_branch": "gone"})["field"] == "default_branch"
    assert as_owner.patch(path, name="Store") == added | {"name": "Store"}

    as_owner.call("DELETE", path)
    assert as_owner.get(listing)["total"] == 0
    assert (checkout / "README.md").exists()


def test_a_folder_that_is_no_repository(as_owner, workspace, tmp_path):
    answer = as_owner.refused(400, "POST", f"/workspaces/{workspace.pk}/repositories", {"local_path": str(tmp_path)})
    assert "git init" in answer["error"]


def test_only_an_admin_deletes_a_workspace_and_only_without_tasks(as_owner, as_member, task):
    assert as_owner.refused(409, "DELETE", f"/workspaces/{task['workspace_id']}")["code"] == "in_use"
    path = f"/workspaces/{as_member.post('/workspaces', name='Empty')['id']}"
    as_member.refused(403, "DELETE", path)
    as_owner.call("DELETE", path)
    as_owner.refused(404, "GET", path)


def test_a_workflow_cannot_take_its_neighbours_name(as_owner, workspace):
    path = f"/workflows/{add_default_workflow(workspace, 'Support').pk}"
    assert "Choose another name" in as_owner.refused(400, "PATCH", path, {"name": "Development"})["error"]
