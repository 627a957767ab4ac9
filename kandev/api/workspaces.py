from datetime import datetime
from typing import Any

from ninja import Query, Router

from kandev.api.auth import Request, visible
from kandev.api.model_schemas import shows_fields_of, takes_fields_of
from kandev.api.schemas import Body, Deleted, Page, listing
from kandev.core import records
from kandev.projects import services
from kandev.projects.models import Workspace
from kandev.tasks.schemas import Schema

router = Router(tags=["Workspaces"])


@takes_fields_of(Workspace)
class WorkspaceChanges(Body):
    pass


class NewWorkspace(WorkspaceChanges):
    name: str


@shows_fields_of(Workspace)
class WorkspaceSchema(Schema):
    created_at: datetime


@router.get("/workspaces", response=listing("workspaces", WorkspaceSchema))
def list_workspaces(request: Request, page: Query[Page]) -> Any:
    return page.of("workspaces", Workspace.objects.visible_to(request.auth))


@router.post("/workspaces", response=WorkspaceSchema)
def create_workspace(request: Request, body: NewWorkspace) -> Workspace:
    """Creates a workspace with the default workflow: Backlog, In Progress, Review, Done."""
    return services.create_workspace(request.auth, **body.changes(request.auth, Workspace))


@router.get("/workspaces/{workspace_id}", response=WorkspaceSchema)
def get_workspace(request: Request, workspace_id: str) -> Workspace:
    return visible(request, Workspace, workspace_id)


@router.patch("/workspaces/{workspace_id}", response=WorkspaceSchema)
def update_workspace(request: Request, workspace_id: str, body: WorkspaceChanges) -> Workspace:
    return records.update(visible(request, Workspace, workspace_id), **body.changes(request.auth, Workspace))


@router.delete("/workspaces/{workspace_id}", response=Deleted)
def delete_workspace(request: Request, workspace_id: str) -> Deleted:
    """For admins. Deletes the workspace. If it has tasks, it is kept and the response is a 409."""
    services.delete_workspace(request.auth, visible(request, Workspace, workspace_id))
    return Deleted()
