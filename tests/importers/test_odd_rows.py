import json

import pytest
from django.db import connection
from hypothesis import given
from hypothesis import strategies as st

from kandev.agents import env_vars
from kandev.agents.models import Agent, AgentProfile
from kandev.agents.services import catalogue_agent
from kandev.errors import Conflict
from kandev.importers.go_kandev.links import closing_links
from kandev.preferences.services import settings_of
from kandev.projects.models import Repository, Workflow, WorkflowStep, Workspace
from kandev.tasks.models import Task
from kandev.utilities.models import Utility
from tests.importers.sample import CHEAP, CHILD, COSTLY, DOING, FLOW, GONE, PARENT, SPACE, TODO, TWIN, uid


def test_launch_options_come_over_and_a_secret_is_missing(go):
    go.change(
        "agent_profiles",
        CHEAP,
        cli_flags=json.dumps([{"flag": "--add-dir '/a b'", "enabled": True}, {"flag": "--yolo", "enabled": False}]),
        env_vars=json.dumps([{"key": "PLAIN", "value": "hunter2"}, {"key": "TOKEN", "secret_id": "s1"}]),
        settings=json.dumps({"config_options": {"effort": "high"}}),
        command_prefix="nice -n 5",
    )
    report = go.load()
    profile = AgentProfile.objects.usable().get(pk=CHEAP)
    assert (profile.cli_flags, profile.config_options) == (["--add-dir", "/a b"], {"effort": "high"})
    assert (profile.command_prefix, profile.env_vars[0]) == ("nice -n 5", {"key": "PLAIN", "value": "hunter2"})
    with pytest.raises(Conflict, match="TOKEN is missing"):
        env_vars.reveal(profile.env_vars)
    assert "“Cheap”: enter the secret TOKEN" in report
    assert "“Cheap”: the flag --yolo" in report
    assert "hunter2" not in report


@pytest.mark.parametrize(
    "odd",
    [
        {"cli_passthrough": 1},
        {"cli_flags": "[{"},
        {"env_vars": '[{"key": "not a name"}]'},
        {"settings": '{"config_options": {"effort": []}}'},
        {"command_prefix": "sandbox 'open"},
        {"agent_id": "other"},
    ],
)
def test_a_profile_that_would_run_differently_is_disabled(go, odd):
    go.add("agents", "other", name="auggie")
    go.change("agent_profiles", COSTLY, **odd)
    assert "Profile “Costly”: it is disabled, since" in go.load()
    assert AgentProfile.objects.get(pk=COSTLY).problem == "disabled"
    assert not any(agent.installed for agent in Agent.objects.filter(kind=""))


@pytest.mark.parametrize(
    "odd", [{"enabled": 0}, {"cli_passthrough": 1}, {"workspace_id": SPACE}, {"deleted_at": "x"}, {"model": "Opus"}]
)
def test_only_a_plain_usable_profile_matches_a_legacy_pair(go, odd):
    go.change("agent_profiles", TWIN, **odd)
    go.load()
    assert Utility.objects.get(pk="builtin-branch-name").agent_profile_id == COSTLY


def test_an_ambiguous_default_pair_sets_nothing(go, owner):
    settings = {"default_utility_agent_id": "claude-code", "default_utility_model": "opus"}
    settings["mcp_task_agent_profile_default"] = "workspace_default"
    go.change("users", "default-user", settings=json.dumps(settings))
    assert "“Default utility profile”: claude-code with opus matches 2 profiles" in go.load()
    assert settings_of(owner).default_utility_agent_profile is None
    assert settings_of(owner).mcp_task_agent_profile_default == "workspace_default"


def test_an_agent_deleted_here_stays_deleted(go):
    catalogue_agent("claude").delete()
    assert "its agent “Claude Code” is gone" in go.load()
    assert not Agent.objects.live().filter(kind="claude").exists()
    assert not AgentProfile.objects.live().exists()


def test_stale_profile_ids_fail_closed(go):
    go.change("workspaces", SPACE, default_agent_profile_id=GONE)
    go.change("workflows", FLOW, agent_profile_id="no-row")
    go.change("workflow_steps", TODO, agent_profile_id=GONE)
    go.change("utility_agents", "builtin-pr-title", agent_profile_id="no-row")
    report = go.load()
    assert Workspace.objects.get().default_agent_profile.problem == "deleted"
    assert Workflow.objects.get().agent_profile.problem == "deleted"
    assert Utility.objects.get(pk="builtin-pr-title").profile_binding_state == "unconfigured"
    assert "Step “Small / To do”: its profile “Deleted” is deleted" in report
    assert "Workflow “Small”: its profile “Unknown profile no-row” is deleted" in report


def test_an_unknown_builtin_becomes_custom_with_a_prompt_that_can_be_saved(go):
    go.add("utility_agents", "builtin-poem", name="poem", prompt="{{ .GitDiff }} {{Mood}}")
    report = go.load()
    poem = Utility.objects.get(pk="builtin-poem")
    assert (poem.builtin, poem.enabled, poem.prompt) == (False, True, "{{GitDiff}} [Mood]")
    assert "“poem”: {{Mood}} is not a variable" in report


def test_workflows_and_steps(go):
    go.add("workflows", "twin", prompt="Be brief")
    go.add("workflows", "hidden", name="Hidden", hidden=1)
    go.change("workflows", FLOW, hidden=1)
    go.add("workflow_steps", "h", workflow_id="hidden")
    events = {
        "on_enter": [{"type": "run_code_review"}, {"type": "set_session_mode", "config": {"mode": "plan"}}],
        "on_turn_complete": [{"type": "move_to_step", "config": {"step_id": TODO}}],
        "on_comment": [{"type": "queue_run"}],
    }
    in_twin = {"workflow_id": "twin", "position": 3}
    go.add("workflow_steps", "a", name="A", pull_from_step_id="b", events=json.dumps(events), wip_limit=2, **in_twin)
    go.add("workflow_steps", "b", name="B", pull_from_step_id="a", events="{", color="bg-amber-600", **in_twin)
    report = go.load()
    assert {flow.name: flow.prompt for flow in Workflow.objects.all()} == {"Small": "", "Small (2)": "Be brief"}
    a, b = WorkflowStep.objects.filter(workflow="twin")
    assert (a.wip_limit, a.pull_from_step, b.pull_from_step, b.position, b.color) == (2, b, None, 4, "bg-orange-500")
    assert a.events == {"on_enter": [{"type": "set_session_mode", "config": {"mode": "plan"}}]}
    for words in ["run_code_review", "queue_run of on_comment", "the move of", "broken JSON", "circle", "“Hidden”"]:
        assert words in report


def test_repositories(go, checkout):
    here = {"local_path": str(checkout), "default_branch": ""}
    go.add("repositories", "shop", name="shop", remote_url="https://me:pw@example.com/s", setup_script="make", **here)
    go.add("repositories", "again", name="again", **here)
    go.add("repositories", "deleted", name="old", deleted_at="2026-01-01")
    go.add("repositories", "remote", name="remote", local_path="")
    go.tables["task_repositories"] += [{"task_id": CHILD, "repository_id": pk} for pk in ("again", uid(20))]
    report = go.load()
    assert {repository.name for repository in Repository.objects.all()} == {"moved", "shop"}
    task = Task.objects.get(pk=CHILD)
    assert (task.checkout.repository_id, task.checkout.base_branch) == ("shop", "main")
    assert (task.checkout.repository.url, task.checkout.repository.setup_script) == ("https://example.com/s", "make")
    for words in ["keeps “shop” and not “moved”", "“old”: it was deleted", "“remote”: it has no folder", "“again”"]:
        assert words in report


def test_tasks(go):
    go.change("workspaces", SPACE, default_agent_profile_id="")
    go.change("tasks", PARENT, parent_id=CHILD, archived_at="2026-08-01T10:00:00.123456789Z")
    go.add("tasks", "chat", title="Quick \x1b[2Jchat", is_ephemeral=1)
    go.add("tasks", "long", title="x" * 300, description="a\0b", parent_id="chat", workflow_step_id="gone")
    report = go.load()
    tasks = Task.objects.in_bulk()
    assert set(tasks) == {PARENT, CHILD, "long"}
    assert (tasks[PARENT].parent, tasks[CHILD].parent_id, tasks[PARENT].archived_at.hour) == (None, PARENT, 10)
    long = tasks["long"]
    assert (long.title, long.description) == ("x" * 200, "x" * 300 + "\n\nab")
    assert (long.workflow_step_id, long.parent, long.agent_profile) == (TODO, None, None)
    assert tasks[CHILD].workflow_step_id == DOING
    for words in ["“Quick  [2Jchat”: it was ephemeral", "own ancestor", "NUL", "cut to 200", "its step is gone"]:
        assert words in report


@pytest.mark.parametrize("junk", [None, "", "a/\0b", b"\xff", -1e300, '[{"x": "\\ud800"}]', '{"\\ud800": [1]}'])
def test_junk_in_every_column_but_the_links_still_imports(go, junk):
    links = {"id", "workspace_id", "workflow_id", "workflow_step_id", "task_id", "deleted_at", "builtin"}
    for rows in go.tables.values():
        for row in rows:
            row.update(dict.fromkeys(row.keys() - links, junk))
    go.load().encode()
    connection.check_constraints()
    assert Task.objects.count() == 2


@given(st.dictionaries(st.sampled_from("abcdef"), st.sampled_from("abcdefg")))
def test_without_the_closing_links_every_walk_ends(links):
    def returns(start, links):
        row = start
        return any((row := links.get(row)) == start for _ in range(7))

    closing = closing_links(links)
    assert all(returns(row, links) for row in closing)
    rest = {row: target for row, target in links.items() if row not in closing}
    assert not any(returns(row, rest) for row in rest)
