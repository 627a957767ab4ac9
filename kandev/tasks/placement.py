"""Where a task goes: its workspace, step, repository and base branch."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kandev.accounts.models import User
from kandev.core.records import find, text_problem
from kandev.errors import Conflict, Invalid
from kandev.git.repository import resolve_branch
from kandev.projects.models import Repository, Workflow, WorkflowStep, Workspace
from kandev.tasks.models import Task


@dataclass(frozen=True)
class Placement:
    step: WorkflowStep
    repository: Repository | None
    base_branch: str

    @property
    def workspace(self) -> Workspace:
        return self.step.workflow.workspace

    def git_fields(self, parent: Task | None) -> dict[str, Any]:
        """What a checkout stores of its repository and its base."""
        awaited = (
            parent and self.repository and parent.checkout.repository == self.repository and not parent.checkout.branch
        )
        return {
            "repository": self.repository,
            "base_branch": self.base_branch or usual_base(self.repository, parent),
            "base_follows_parent": bool(awaited and not self.base_branch),
        }


def place(
    user: User,
    *,
    current: Task | None = None,
    workspace_id: str | None = None,
    workflow_id: str | None = None,
    workflow_step_id: str | None = None,
    repository_id: str | None = None,
    base_branch: str | None = None,
) -> Placement:
    """Fill in the missing arguments from the given ones, then from the current task.

    This runs git, so call it outside a transaction.
    """
    step = find(WorkflowStep.objects.visible_to(user), workflow_step_id) if workflow_step_id else None
    workflow = find(Workflow.objects.visible_to(user), workflow_id) if workflow_id else step.workflow if step else None
    repository = find(Repository.objects.visible_to(user), repository_id) if repository_id else None
    implied = workflow or repository or current
    workspace = workspace_for(user, workspace_id or (implied.workspace_id if implied else None))

    if step and step.workflow != workflow:
        raise Invalid(f"The step “{step}” is not in the workflow “{workflow}”. Name one of its steps, or none.")
    for part in (workflow, repository):
        if part and part.workspace_id != workspace.pk:
            raise Invalid(f"“{part}” is not in the workspace “{workspace}”. Name one that is, or leave it out.")

    if current and current.workspace_id == workspace.pk:
        workflow, repository = workflow or current.workflow_step.workflow, repository or current.checkout.repository
    workflow = workflow or workspace.workflows.first()
    if workflow is None:
        raise Conflict(f"The workspace “{workspace}” has no workflow. Add one in its settings.")
    if repository is None and len(candidates := workspace.repositories.all()[:2]) == 1:
        repository = candidates[0]
    return Placement(step or workflow.start_step(), repository, _checked_branch(repository, base_branch))


def place_again(task: Task, repository_id: str | None, base_branch: str | None) -> Placement | None:
    """Return the task's placement in another repository or on another base, or None if unchanged. This runs git."""
    repository = find(task.workspace.repositories.all(), repository_id) if repository_id else None
    if repository == task.checkout.repository and base_branch in (None, task.checkout.base_branch):
        return None
    return Placement(task.workflow_step, repository, _checked_branch(repository, base_branch))


def usual_base(repository: Repository | None, parent: Task | None) -> str:
    """The parent's branch if that is in the same repository, else the default branch."""
    inherited = (
        (parent.checkout.branch or parent.checkout.base_branch)
        if parent and parent.checkout.repository == repository
        else ""
    )
    return inherited or (repository.default_branch if repository else "")


def workspace_for(user: User, workspace_id: str | None) -> Workspace:
    visible = Workspace.objects.visible_to(user)
    if workspace_id:
        return find(visible, workspace_id)
    if len(candidates := visible[:2]) != 1:
        raise Invalid("Choose a workspace.", api_message="Say which workspace, with workspace_id.", field="workspace")
    return candidates[0]


def _checked_branch(repository: Repository | None, name: str | None) -> str:
    name = (name or "").strip()
    if problem := text_problem(name):
        raise Invalid(problem, field="base_branch")
    if name and repository is None:
        raise Invalid("A base branch needs a repository. Name one, or leave the branch out.", field="base_branch")
    if name and repository:
        resolve_branch(Path(repository.local_path), name)
    return name
