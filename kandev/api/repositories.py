from datetime import datetime
from typing import Any

from ninja import Query, Router
from pydantic import Field

from kandev.api.auth import Request, visible
from kandev.api.schemas import OMITTED, Body, Deleted, Page, listing
from kandev.board import services
from kandev.board.models import Repository, Workspace
from kandev.core import records
from kandev.tasks.shapes import Shape

router = Router(tags=["Repositories"])


class RepositoryChanges(Body):
    name: str = OMITTED
    default_branch: str = Field(OMITTED, description="Left empty, it is read from the repository.")


class NewRepository(RepositoryChanges):
    local_path: str = Field(description="A git checkout on the machine that runs Kandev.")


class RepositoryShape(Shape):
    id: str
    workspace_id: str
    name: str
    local_path: str
    default_branch: str
    created_at: datetime


@router.get("/workspaces/{workspace_id}/repositories", response=listing("repositories", RepositoryShape))
def list_repositories(request: Request, workspace_id: str, page: Query[Page]) -> Any:
    return page.of("repositories", visible(request, Workspace, workspace_id).repositories.all())


@router.post("/workspaces/{workspace_id}/repositories", response=RepositoryShape)
def add_repository(request: Request, workspace_id: str, body: NewRepository) -> Repository:
    return services.add_repository(visible(request, Workspace, workspace_id), **body.named())


@router.get("/repositories/{repository_id}", response=RepositoryShape)
def get_repository(request: Request, repository_id: str) -> Repository:
    return visible(request, Repository, repository_id)


@router.patch("/repositories/{repository_id}", response=RepositoryShape)
def update_repository(request: Request, repository_id: str, body: RepositoryChanges) -> Repository:
    return records.update(visible(request, Repository, repository_id), **body.named())


@router.delete("/repositories/{repository_id}", response=Deleted)
def remove_repository(request: Request, repository_id: str) -> Deleted:
    """Its folder is not touched. A repository that has tasks is kept, with a 409."""
    services.remove_repository(visible(request, Repository, repository_id))
    return Deleted()
