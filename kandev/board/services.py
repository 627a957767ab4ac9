"""Writes to workspaces and their repositories and workflows. The caller has looked each up with `visible_to`."""

from typing import Any

from django.db import transaction

from kandev.accounts.models import User
from kandev.accounts.users import require_admin
from kandev.board.models import Repository, StepColor, Workflow, Workspace
from kandev.core import records
from kandev.errors import Conflict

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


def add_repository(workspace: Workspace, **fields: Any) -> Repository:
    return records.create(Repository(workspace=workspace, **fields))


@transaction.atomic
def remove_repository(repository: Repository) -> None:
    """Forget the repository. Its folder is not touched."""
    _require_no_tasks(repository)
    repository.delete()


def _require_no_tasks(holder: Workspace | Repository) -> None:
    if count := holder.tasks.count():
        tasks = "1 task" if count == 1 else f"{count} tasks"
        raise Conflict(f"“{holder.name}” still has {tasks}, archived ones included, so it is kept.", code="in_use")
