"""Changing one field saves that field and leaves every other as it was."""

import pytest

from kandev.accounts.models import User
from kandev.agents.models import Executor
from kandev.agents.services import create_agent, create_executor_profile
from kandev.api.urls import api
from kandev.git.command import git
from kandev.git.repository import create_repository
from kandev.notifications.targets import add_target
from kandev.projects.services import add_repository
from kandev.tasks.models import Task
from kandev.utilities.models import Utility

SCHEMA = api.get_openapi_schema(path_prefix="/")
# These have tests of their own, in test_user.py and with the team's.
ELSEWHERE = {"/user/settings", "/users/{user_id}", "/comments/{comment_id}"}
WHY_THIS_PROFILE = ("profile_source", "profile_trace", "profile_policy")
PATHS = [path for path, methods in SCHEMA["paths"].items() if "patch" in methods and path not in ELSEWHERE]


def fields_of(path):
    body = SCHEMA["paths"][path]["patch"]["requestBody"]["content"]["application/json"]["schema"]
    return SCHEMA["components"]["schemas"][body["$ref"].rpartition("/")[2]]["properties"]


def row(record):
    """With a task's, its checkout's."""
    checkout = record.checkouts.values().get() if isinstance(record, Task) else {}
    own = type(record).objects.filter(pk=record.pk).values().get()
    return {f"checkout_{name}" if name in own else name: value for name, value in checkout.items()} | own


@pytest.mark.parametrize("path", PATHS)
def test_each_field_is_saved_alone(as_owner, owner, workspace, repository, steps, task, make_profile, tmp_path, path):
    profile, local = make_profile("Other"), Executor.objects.get(pk="local")
    set_up = create_executor_profile(owner, local, name="Set-up")
    utility = as_owner.post("/utility/agents", name="Mine", prompt="Do it", agent_profile_id=task["agent_profile_id"])
    record = {
        "agent_id": create_agent(owner, name="Mine", command=["mine"]),
        "executor_profile_id": set_up,
        "profile_id": make_profile("Edited"),
        "repository_id": repository,
        "step_id": steps["Done"],
        "target_id": add_target(owner, "json://localhost/hook"),
        "task_id": workspace.tasks.get(),
        "utility_id": Utility.objects.get(pk=utility["id"]),
        "workflow_id": workspace.workflows.get(),
        "workspace_id": workspace,
    }[path.partition("{")[2].rstrip("}")]
    for name in ("moved", "other"):
        create_repository(tmp_path / name, {"README.md": "# Shop\n"})
    for name in ("shop", "moved", "other"):
        git(tmp_path / name, "branch", "next")
    special = {
        "agent_profile_id": profile.pk,
        "base_branch": "next",
        "color": "bg-red-500",
        "config_options": {"effort": "high"},
        "default_agent_profile_id": profile.pk,
        "default_branch": "next",
        "default_executor_profile_id": set_up.pk,
        "env_vars": [{"key": "KEY", "value": "1"}],
        "events": {"on_enter": [{"type": "auto_start_agent"}]},
        "local_path": str(tmp_path / "moved"),
        "owner_id": User.objects.create_user("colleague", is_staff=True).pk,
        "pull_from_step_id": steps["Review"].pk,
        "repository_id": add_repository(workspace, local_path=str(tmp_path / "other")).pk,
    }
    fields = fields_of(path)
    # Twice over, so that each change also meets the other fields when they are not at their defaults.
    for field, schema in [*fields.items(), *fields.items()]:
        before = row(record)
        plain = {"string": f"{field}-changed", "integer": 7, "array": ["--changed"], "boolean": not before[field]}
        value = special[field] if field in special else plain[schema["type"]]
        as_owner.patch(path.partition("{")[0] + str(record.pk), **{field: value})
        after = row(record)
        follows = {"updated_at", *(WHY_THIS_PROFILE if field == "agent_profile_id" else ())}
        assert after == before | {field: value} | {key: after[key] for key in after.keys() & follows}, field
