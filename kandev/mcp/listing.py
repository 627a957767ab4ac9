"""The tools that list what a task can be given."""

from typing import Any

from django.db.models import F, QuerySet
from pydantic import Field

from kandev.agents.models import AgentProfile, ExecutorProfile
from kandev.core.records import find
from kandev.mcp.tool import Arguments, Json, tool
from kandev.projects.models import Repository, Workflow, Workspace
from kandev.tasks.caller import Caller
from kandev.tasks.placement import workspace_for


class Page(Arguments):
    limit: int = Field(50, ge=1, le=200, description="How many to list.")
    offset: int = Field(0, ge=0, le=10**9, description="How many to skip.")


class InWorkspace(Page):
    workspace_id: str = Field("", description="Default: your task's workspace.")

    def workspace(self, caller: Caller) -> Workspace:
        return workspace_for(caller.user, self.workspace_id or (caller.task.workspace_id if caller.task else None))


class InWorkflow(Page):
    workflow_id: str = Field("", description="Default: your task's workflow.")


def listed(name: str, rows: QuerySet[Any, Any], page: Page) -> Json:
    return {name: list(rows[page.offset : page.offset + page.limit]), "total": rows.count()}


def list_workspaces(caller: Caller, arguments: Page) -> Json:
    """List the user's workspaces, each with its default profile."""
    rows = Workspace.objects.visible_to(caller.user).values("id", "name", "default_agent_profile_id")
    return listed("workspaces", rows, arguments)


def list_workflows(caller: Caller, arguments: InWorkspace) -> Json:
    """List a workspace's workflows. A workflow is a board."""
    rows = arguments.workspace(caller).workflows.values("id", "name", "description", "agent_profile_id")
    return listed("workflows", rows, arguments)


def list_workflow_steps(caller: Caller, arguments: InWorkflow) -> Json:
    """List a workflow's steps, which are the board's columns, in order. A task in the last one is done."""
    workflow_id = arguments.workflow_id or (caller.task.workflow_step.workflow_id if caller.task else "")
    steps = find(Workflow.objects.visible_to(caller.user), workflow_id).steps
    return listed("workflow_steps", steps.values("id", "name", "is_start_step", "agent_profile_id"), arguments)


def list_repositories(caller: Caller, arguments: InWorkspace) -> Json:
    """List a workspace's git repositories."""
    rows = Repository.objects.filter(workspace=arguments.workspace(caller)).values("id", "name", "default_branch")
    return listed("repositories", rows, arguments)


def list_agent_profiles(caller: Caller, arguments: Page) -> Json:
    """List the profiles that a task can run on. An empty model means the agent's default."""
    rows = AgentProfile.objects.usable().values(
        "id", "name", "model", "mode", "auto_approve", agent_name=F("agent__name")
    )
    return listed("agent_profiles", rows, arguments)


def list_executor_profiles(caller: Caller, arguments: Page) -> Json:
    """List where a task can run: in its own git worktree, or in the user's checkout (local)."""
    return listed("executor_profiles", ExecutorProfile.objects.values("id", "name", "executor_id"), arguments)


TOOLS = [
    tool(function, read_only=True)
    for function in (
        list_workspaces,
        list_workflows,
        list_workflow_steps,
        list_repositories,
        list_agent_profiles,
        list_executor_profiles,
    )
]
