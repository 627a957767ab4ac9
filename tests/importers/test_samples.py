import json

import pytest
from django.apps import apps
from django.db import connection
from django.test.utils import CaptureQueriesContext

from kandev.agents.models import AgentProfile
from kandev.agents.services import catalogue_agent
from kandev.importers import go_kandev
from kandev.preferences.services import settings_of, update_settings
from kandev.projects.models import Workflow, WorkflowStep, Workspace
from kandev.sessions.models import Session
from kandev.tasks.models import Task
from kandev.utilities.models import Utility
from kandev.utilities.services import reset_prompt, update_utility
from tests.harness import Kandev
from tests.importers import sample
from tests.importers.sample import CHEAP, CHILD, COSTLY, DOING, GONE, PARENT, SPACE, TODO, TWIN

pytestmark = pytest.mark.slow


def everything():
    return {model: list(model._base_manager.values()) for model in apps.get_models(include_auto_created=True)}


def bindings():
    return {
        utility.pk.removeprefix("builtin-") if utility.builtin else utility.name: (
            utility.profile_binding_state,
            utility.agent_profile_id,
        )
        for utility in Utility.objects.all()
    }


@pytest.mark.parametrize("old", [False, True])
def test_a_sample_imports_twice_to_the_right_states(owner, tmp_path, old):
    sample.write(tmp_path / "kandev.db", old)
    tables = go_kandev.read_database(tmp_path / "kandev.db")
    report = str(go_kandev.import_tables(owner, tables))

    inherit = ("inherit", None)
    assert bindings() == dict.fromkeys(bindings(), inherit) | {
        "commit-message": ("explicit", CHEAP),
        "pr-description": inherit if old else ("unconfigured", GONE),
        "enhance-prompt": inherit if old else ("unconfigured", None),
        "explicit": ("explicit", CHEAP),
        "unconfigured": ("unconfigured", None),
    }
    assert "“branch-name”: it now inherits the default utility profile, since claude-acp with opus matches 2" in report
    commit = Utility.objects.get(pk="builtin-commit-message")
    assert (commit.enabled, commit.prompt) == (True, "Describe this change: {{GitDiff}}")

    profiles = AgentProfile.objects.in_bulk()
    assert (profiles[COSTLY].fallback_model, profiles[TWIN].auto_fallback) == (("", False) if old else ("sonnet", True))
    assert (profiles[CHEAP].agent, profiles[TWIN].auto_approve) == (catalogue_agent("claude"), True)
    assert (profiles[GONE].name, profiles[GONE].problem) == ("Deleted", "deleted")

    settings = settings_of(owner)
    assert (settings.mcp_task_agent_profile_default, settings.confirm_task_archive) == ("current_task", False)
    assert settings.default_utility_agent_profile_id == CHEAP
    assert "“no-such-value” is not one of the choices" in report

    assert list(Workspace.objects.get(pk=SPACE).members.all()) == [owner]
    assert WorkflowStep.objects.get(pk=DOING).destination("on_turn_complete").pk == TODO
    child, parent = Task.objects.order_by("position")
    assert (child.pk, child.parent, child.owner, child.state) == (CHILD, parent, owner, "idle")
    assert (parent.checkout.repository.local_path, parent.checkout.base_branch) == ("/srv/moved-away", "main")
    assert (parent.agent_profile_id, parent.profile_source, parent.executor_id) == (CHEAP, "workspace", "worktree")
    assert "no usable git repository at /srv/moved-away" in report
    assert not Session.objects.exists()

    before = everything()
    assert str(go_kandev.import_tables(owner, tables)).startswith("Imported: nothing new.")
    assert everything() == before


def test_a_dry_run_reports_the_same_and_changes_nothing(go):
    before = everything()
    report = go.load(dry_run=True)
    assert everything() == before
    assert go.load() == report


def test_a_failure_at_the_end_leaves_nothing(go, monkeypatch):
    monkeypatch.setattr(go_kandev, "import_tasks", lambda *_: 1 / 0)
    before = everything()
    with pytest.raises(ZeroDivisionError):
        go.load()
    assert everything() == before


def test_a_second_import_undoes_nothing(go, owner):
    go.load()
    update_settings(owner, confirm_task_archive=True, default_utility_agent_profile=None)
    reset_prompt(owner, update_utility(owner, Utility.objects.get(pk="builtin-commit-message"), agent_profile_id=None))
    Utility.objects.filter(builtin=False).delete()
    AgentProfile.objects.get(pk=COSTLY).delete()
    Task.objects.all().delete()
    Workspace.objects.all().delete()
    before = everything()
    go.load()
    assert everything() == before


def test_a_second_import_adds_what_is_new_there(go):
    go.load()
    AgentProfile.objects.get(pk=CHEAP).delete()
    go.add("tasks", "later", title="Later")
    go.add("workflow_steps", "done", name="Done", position=1)
    go.add("utility_agents", "mine", name="Mine", builtin=0)
    assert go.load().startswith("Imported: 1 utility, 1 step, 1 task.")
    assert (Task.objects.order_by("position").last().pk, Task.objects.get(pk="later").parent_id) == ("later", PARENT)
    assert [step.name for step in Workflow.objects.get().steps.all()] == ["To do", "Doing", "Done"]
    assert bindings()["Mine"] == ("unconfigured", CHEAP)


def test_a_first_import_keeps_what_was_set_here(go, owner, make_profile):
    mine = make_profile("Mine")
    update_settings(owner, default_utility_agent_profile=mine)
    utility = update_utility(owner, Utility.objects.get(pk="builtin-pr-title"), agent_profile_id=mine.pk, prompt="Mine")
    kept = go.load().partition("Kept as you set it here")[2]
    utility.refresh_from_db()
    assert (utility.agent_profile, utility.prompt) == (mine, "Mine")
    assert settings_of(owner).default_utility_agent_profile == mine
    for line in ["“Default utility profile”", "“pr-title”: its profile", "“pr-title”: its prompt"]:
        assert line in kept


def test_many_tasks_keep_their_order_without_a_query_each(go):
    for number in range(1000):
        go.add("tasks", f"t{number}", position=1000 - number, parent_id=f"t{number + 1}" if number < 999 else "")
    with CaptureQueriesContext(connection) as queries:
        go.load()
    assert len(queries) < 200
    assert [task.pk for task in Task.objects.order_by("position")[2:]] == [f"t{n}" for n in reversed(range(1000))]


def test_the_command_works_on_an_empty_folder_and_refuses_another_file(tmp_path):
    kandev = Kandev(tmp_path)
    (tmp_path / "notes.txt").write_text("Not a database")
    refused = kandev.run("import-kandev", "notes.txt")
    assert (refused.returncode, refused.stdout, refused.stderr.count("\n")) == (1, "", 1)
    assert not list(tmp_path.rglob("kandev.sqlite3"))
    sample.write(tmp_path / "go.db", old=False)
    done = kandev.run("import-kandev", "go.db")
    assert (done.returncode, done.stderr) == (0, "")
    assert "1 workspace, 1 repository, 1 workflow, 2 steps, 2 tasks." in done.stdout


def test_the_command_works_while_the_server_runs(server, api, go):
    go.tables = {"agent_profiles": [{"id": ""}], "workspaces": [{"id": "moved-in", "name": "Moved in"}]}
    go.tables["tasks"] = [{"id": "moved-task", "workspace_id": "moved-in", "title": "Moved"}]
    assert "dry run" in server.run("import-kandev", str(go.write()), "--dry-run").stdout
    assert "moved-in" not in json.dumps(api.get("/workspaces"))
    assert server.run("import-kandev", str(go.path)).returncode == 0
    assert [(task["title"], task["state"]) for task in api.tasks({"id": "moved-in"})] == [("Moved", "idle")]
