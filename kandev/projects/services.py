"""Writes to workspaces and their repositories and workflows. The caller has looked each up with `visible_to`."""

from typing import Any

from django.db import transaction

from kandev.accounts.models import User
from kandev.accounts.users import require_admin
from kandev.core import records
from kandev.errors import Conflict, Invalid, Refusal
from kandev.git import repository as git
from kandev.projects.models import Repository, StepColor, Workflow, Workspace

DEFAULT_STEPS: list[dict[str, Any]] = [
    {"name": "Backlog"},
    {
        "name": "In Progress",
        "color": StepColor.BLUE,
        "is_start_step": True,
        "events": {"on_enter": [{"type": "auto_start_agent"}], "on_turn_complete": [{"type": "move_to_next"}]},
    },
    {"name": "Review", "color": StepColor.YELLOW, "events": {"on_turn_start": [{"type": "move_to_previous"}]}},
    {"name": "Done", "color": StepColor.GREEN},
]


@transaction.atomic
def create_workspace(user: User, **fields: Any) -> Workspace:
    workspace = records.create(Workspace(**fields))
    workspace.members.add(user)
    add_default_workflow(workspace)
    return workspace


@transaction.atomic
def add_default_workflow(workspace: Workspace, name: str = "Development") -> Workflow:
    workflow = records.create(Workflow(workspace=workspace, name=name))
    for position, step in enumerate(DEFAULT_STEPS):
        workflow.steps.create(position=position, **step)
    return workflow


@transaction.atomic
def delete_workspace(user: User, workspace: Workspace) -> None:
    require_admin(user)
    _require_no_tasks(workspace)
    workspace.delete()


def add_repository(workspace: Workspace, local_path: str, default_branch: str = "", **fields: Any) -> Repository:
    """Add a checkout. This runs git before it writes."""
    return records.create(Repository(workspace=workspace, **checked_location(local_path, default_branch), **fields))


def checked_location(local_path: str, default_branch: str = "") -> dict[str, str]:
    """Validate a repository's folder and base branch, and return the values to store."""
    for field, text in {"local_path": local_path, "default_branch": default_branch}.items():
        if problem := records.text_problem(text):
            raise Invalid(problem, field=field)
    try:
        root = git.find_root(local_path)
        branch = default_branch.strip() or git.default_branch(root)
        git.resolve_branch(root, branch)
    except Refusal as refusal:
        field = "default_branch" if refusal.code == "no_branch" else "local_path"
        raise Invalid(refusal.message, field=field) from refusal
    return {"local_path": str(root), "default_branch": branch}


@transaction.atomic
def remove_repository(repository: Repository) -> None:
    """Forget the repository. Its folder is not touched."""
    _require_no_tasks(repository)
    repository.delete()


def _require_no_tasks(holder: Workspace | Repository) -> None:
    if count := (holder.tasks if isinstance(holder, Workspace) else holder.checkouts).count():
        tasks = "1 task" if count == 1 else f"{count} tasks"
        raise Conflict(f"“{holder.name}” still has {tasks}, archived ones included, so it is kept.", code="in_use")
