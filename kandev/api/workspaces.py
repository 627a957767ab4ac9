from datetime import datetime
from typing import Any

from ninja import Query, Router

from kandev.api.auth import Request, visible
from kandev.api.schemas import OMITTED, Body, Deleted, Page, Reference, listing
from kandev.board import services
from kandev.board.models import Workspace
from kandev.core import records
from kandev.tasks.shapes import Shape

router = Router(tags=["Workspaces"])


class WorkspaceChanges(Body):
    name: str = OMITTED
    default_agent_profile_id: Reference = OMITTED
    default_executor_profile_id: Reference = OMITTED


class NewWorkspace(WorkspaceChanges):
    name: str


class WorkspaceShape(Shape):
    id: str
    name: str
    default_agent_profile_id: str | None
    default_executor_profile_id: str | None
    created_at: datetime


@router.get("/workspaces", response=listing("workspaces", WorkspaceShape))
def list_workspaces(request: Request, page: Query[Page]) -> Any:
    return page.of("workspaces", Workspace.objects.visible_to(request.auth))


@router.post("/workspaces", response=WorkspaceShape)
def create_workspace(request: Request, body: NewWorkspace) -> Workspace:
    """It starts with the default workflow: Backlog, In Progress, Review, Done."""
    return services.create_workspace(request.auth, **body.named())


@router.get("/workspaces/{workspace_id}", response=WorkspaceShape)
def get_workspace(request: Request, workspace_id: str) -> Workspace:
    return visible(request, Workspace, workspace_id)


@router.patch("/workspaces/{workspace_id}", response=WorkspaceShape)
def update_workspace(request: Request, workspace_id: str, body: WorkspaceChanges) -> Workspace:
    return records.update(visible(request, Workspace, workspace_id), **body.named())


@router.delete("/workspaces/{workspace_id}", response=Deleted)
def delete_workspace(request: Request, workspace_id: str) -> Deleted:
    """For admins. A workspace that has tasks is kept, with a 409."""
    services.delete_workspace(request.auth, visible(request, Workspace, workspace_id))
    return Deleted()
