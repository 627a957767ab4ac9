import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from kandev.history.models import Entry
from kandev.projects.services import create_workspace
from tests.admin.conftest import Admin
from tests.api.conftest import InProcess
from tests.importers.conftest import GoDatabase
from tests.markup import post_forms

URL = "/settings/history/"


@pytest.fixture
def api(owner):
    return InProcess(owner)


def newest():
    entry = Entry.objects.first()
    return entry.source, entry.label, entry.before, entry.after


def undo_path():
    return f"/history/{Entry.objects.first().pk}/undo"


def test_an_undo_is_recorded_and_waits_for_later_changes(api, owner, workspace, make_profile):
    api.patch(f"/workspaces/{workspace.pk}", default_agent_profile_id=make_profile("Cheap").pk)
    first = undo_path()
    api.patch(f"/workspaces/{workspace.pk}", default_agent_profile_id=make_profile("Dear").pk)
    assert newest() == ("api", "Default profile", "Cheap", "Dear")
    assert api.refused(409, "POST", first)["code"] == "changed_since"
    undone = api.post(undo_path())
    assert undone["undone"]
    latest = api.get("/history?kind=workspace&door=api")["entries"][0]
    assert (latest["user_name"], latest["after"], latest["undoes_id"]) == (owner.username, "Cheap", undone["id"])
    api.post(first)
    workspace.refresh_from_db()
    assert workspace.default_agent_profile is None


def test_an_undo_is_refused_if_the_value_changed_and_came_back_since_it_was_shown(api, client, owner):
    api.patch("/user/settings", max_running_agents=7)
    client.force_login(owner)
    [form] = [form for form in post_forms(client.get("/settings/history/").text) if "/undo/" in form.action]
    [entry] = api.get("/history")["entries"]
    for value in (8, 7):
        api.patch("/user/settings", max_running_agents=value)

    path = f"/history/{entry['id']}/undo"
    assert "has changed since you looked" in client.post(form.action, form.hidden).text
    assert api.refused(409, "POST", path, {"seen": entry["version"]})["code"] == "changed"
    assert api.get("/user/settings")["settings"]["max_running_agents"] == 7
    assert api.post(path, seen=api.get("/history")["entries"][-1]["version"])["undone"]


def test_a_page_undoes_without_javascript_what_the_admin_changed(client, owner, make_profile):
    client.force_login(owner)
    profile = make_profile()
    Admin(client).open(profile).save(auto_approve="on")
    assert newest() == ("admin", "Auto-approve", "Off", "On")
    assert "Undone" in client.post(f"/settings{undo_path()}/", {"seen": Entry.objects.first().pk}, follow=True).text
    assert newest() == ("page", "Auto-approve", "On", "Off")


def test_a_deleted_profile_shows_the_binding_that_it_broke(api, client, owner, make_profile):
    client.force_login(owner)
    profile = make_profile()
    api.patch("/utility/agents/builtin-pr-title", agent_profile_id=profile.pk)
    Admin(client).open(profile, "delete").submit()
    assert newest() == ("admin", "Profile", "Cheap", "Unavailable (“Cheap” was deleted)")
    assert Entry.objects.get(action="deleted").name == "Cheap"
    assert "is deleted" in api.refused(400, "POST", undo_path())["error"]
    api.patch("/utility/agents/builtin-pr-title", agent_profile_id=None)
    assert "unavailable before" in api.refused(409, "POST", undo_path())["error"]


def test_no_value_of_a_variable_is_kept(api, make_profile):
    path = f"/agent-profiles/{make_profile().pk}"
    for secret in (False, True):
        api.patch(path, env_vars=[{"key": "KEY", "value": "hunter2", "secret": secret}])
    api.patch(path, env_vars=[])
    said = list(Entry.objects.values_list("label", "after"))
    assert said == [("Secret KEY", "Removed"), ("Secret KEY", "Changed"), ("Variable KEY", "Set")]
    stored = str(list(Entry.objects.values()))
    assert "hunter2" not in stored and "gAAAA" not in stored
    assert api.refused(409, "POST", undo_path())["code"] == "not_undoable"


def test_a_member_sees_and_undoes_only_their_own(api, member, workspace, repository, make_profile):
    theirs = InProcess(member)
    workspace.members.add(member)
    api.patch(f"/repositories/{repository.pk}", setup_script="make")
    theirs.refused(404, "POST", undo_path())
    api.patch(f"/repositories/{repository.pk}", copy_files=".env")
    theirs.refused(403, "POST", undo_path())
    api.post("/workspaces", name="Private")
    api.patch(f"/agent-profiles/{make_profile().pk}", name="Other")
    api.patch("/user/settings", max_spawn_depth=1)
    theirs.patch("/user/settings", daily_budget_usd=5)
    assert [entry["after"] for entry in theirs.get("/history")["entries"]] == ["$5.00", ".env"]
    theirs.post(undo_path())
    assert theirs.get("/user/settings")["settings"]["daily_budget_usd"] is None


def test_the_order_of_steps_and_the_members_are_recorded(api, client, owner, member, workspace, steps):
    client.force_login(owner)
    Admin(client).open(steps["Backlog"]).save(position=9)
    assert newest()[1:] == (
        "Order of steps",
        "Backlog, In Progress, Review, Done",
        "In Progress, Review, Done, Backlog",
    )
    api.post(undo_path())
    assert newest()[3] == "Backlog, In Progress, Review, Done"
    Admin(client).open(workspace).save(members=[owner.pk, member.pk])
    assert newest() == ("admin", "Member member", "", "Added")


def test_imports_are_a_door_of_their_own(api, owner, workspace, tmp_path):
    go = GoDatabase(tmp_path / "kandev.db", owner)
    go.load(dry_run=True)
    assert not Entry.objects.exists()
    go.load()
    assert {"profile", "workspace", "workflow"} <= set(Entry.objects.values_list("kind", flat=True))
    other = create_workspace(owner, name="Other")
    other.workflows.update(name="Mine")
    exported = api.http.get(f"/api/v1/workflows/{workspace.workflows.get().pk}/export").content
    assert api.send("POST", f"/api/v1/workspaces/{other.pk}/workflows/import", exported)[0] == 200
    assert Entry.objects.get(workspace_id=other.pk).after == "Steps: Backlog, In Progress, Review, Done"
    assert set(Entry.objects.values_list("source", "user_name")) == {("import", owner.username)}


@pytest.mark.parametrize(
    ("template", "steps"), [("development", "Backlog, In Progress"), ("second-opinion", "Second opinion (Careful)")]
)
def test_a_new_workflow_is_one_entry_that_names_its_steps(api, workspace, make_profile, template, steps):
    reviewer = make_profile(name="Careful")
    made = api.post(
        f"/workspaces/{workspace.pk}/workflows", name="New", template=template, review_profile_id=reviewer.pk
    )
    entry = Entry.objects.get()
    assert (entry.kind, entry.action, entry.name) == ("workflow", "created", "New")
    assert steps in entry.after
    api.patch(f"/workflow-steps/{made['steps'][0]['id']}", name="Ideas")
    assert newest() == ("api", "Name", "Backlog", "Ideas")


def test_the_page_is_filtered_and_paged_in_a_fixed_number_of_queries(api, client, owner):
    client.force_login(owner)
    counts = []
    for workspaces in (1, 11):
        for _ in range(workspaces):
            api.post("/workspaces", name="<b>Shop</b>")
        with CaptureQueriesContext(connection) as queries:
            text = client.get(URL).text
        counts.append(len(queries))
    assert counts[0] == counts[1]
    assert "Page 1 of 2" in text and "<b>Shop" not in text
    assert client.get(URL, {"kind": "workflow"}).text.count('id="entry-') == 12
    assert "No change matches" in client.get(URL, {"door": "admin"}).text


def test_undoing_a_lower_wip_limit_lets_tasks_in(api, workspace):
    backlog, _, review, _ = workspace.workflows.get().steps.all()
    step = f"/workflow-steps/{review.pk}"
    api.patch(step, wip_limit=2, pull_from_step_id=backlog.pk)
    api.patch(step, wip_limit=1)
    for column in (review, backlog):
        api.post("/tasks", workspace_id=workspace.pk, workflow_step_id=column.pk, title="Card")
    api.post(undo_path())
    assert review.tasks.count() == 2
