from datetime import datetime
from typing import Any

from ninja import Query, Router

from kandev.api.auth import Request, visible
from kandev.api.schemas import OMITTED, Body, Deleted, Page, Reference, listing
from kandev.core import records
from kandev.projects import services
from kandev.projects.models import Workspace
from kandev.tasks.schemas import Schema

router = Router(tags=["Workspaces"])


class WorkspaceChanges(Body):
    name: str = OMITTED
    default_agent_profile_id: Reference = OMITTED
    default_executor_profile_id: Reference = OMITTED


class NewWorkspace(WorkspaceChanges):
    name: str


class WorkspaceSchema(Schema):
    id: str
    name: str
    default_agent_profile_id: str | None
    default_executor_profile_id: str | None
    created_at: datetime


@router.get("/workspaces", response=listing("workspaces", WorkspaceSchema))
def list_workspaces(request: Request, page: Query[Page]) -> Any:
    return page.of("workspaces", Workspace.objects.visible_to(request.auth))


@router.post("/workspaces", response=WorkspaceSchema)
def create_workspace(request: Request, body: NewWorkspace) -> Workspace:
    """It starts with the default workflow: Backlog, In Progress, Review, Done."""
    return services.create_workspace(request.auth, **body.named())


@router.get("/workspaces/{workspace_id}", response=WorkspaceSchema)
def get_workspace(request: Request, workspace_id: str) -> Workspace:
    return visible(request, Workspace, workspace_id)


@router.patch("/workspaces/{workspace_id}", response=WorkspaceSchema)
def update_workspace(request: Request, workspace_id: str, body: WorkspaceChanges) -> Workspace:
    return records.update(visible(request, Workspace, workspace_id), **body.named())


@router.delete("/workspaces/{workspace_id}", response=Deleted)
def delete_workspace(request: Request, workspace_id: str) -> Deleted:
    """For admins. A workspace that has tasks is kept, with a 409."""
    services.delete_workspace(request.auth, visible(request, Workspace, workspace_id))
    return Deleted()
