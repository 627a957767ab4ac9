from datetime import datetime
from pathlib import Path
from typing import Any

from ninja import Query, Router
from pydantic import Field

from kandev.api.auth import Request, visible
from kandev.api.model_schemas import shows_fields_of, takes_fields_of
from kandev.api.schemas import OMITTED, Body, Deleted, Page, listing
from kandev.git.repository import branch_names
from kandev.projects import repositories, services
from kandev.projects.models import Repository, Workspace
from kandev.tasks.schemas import Schema

router = Router(tags=["Repositories"])


@takes_fields_of(Repository)
class RepositoryChanges(Body):
    pass


class NewRepository(RepositoryChanges):
    url: str = Field(OMITTED, description="Instead of `local_path`: an address to clone, which takes an admin.")


class FolderSchema(Schema):
    path: str
    is_repository: bool


@shows_fields_of(Repository)
class RepositorySchema(Schema):
    created_at: datetime


@router.get("/workspaces/{workspace_id}/repositories", response=listing("repositories", RepositorySchema))
def list_repositories(request: Request, workspace_id: str, page: Query[Page]) -> Any:
    return page.of("repositories", visible(request, Workspace, workspace_id).repositories.all())


@router.post("/workspaces/{workspace_id}/repositories", response=RepositorySchema)
def add_repository(request: Request, workspace_id: str, body: NewRepository) -> Repository:
    """Adds a repository. With `url`, the response comes once the clone is complete."""
    return repositories.add(request.auth, visible(request, Workspace, workspace_id), **body.named())


@router.get("/repositories/{repository_id}", response=RepositorySchema)
def get_repository(request: Request, repository_id: str) -> Repository:
    return visible(request, Repository, repository_id)


@router.patch("/repositories/{repository_id}", response=RepositorySchema)
def update_repository(request: Request, repository_id: str, body: RepositoryChanges) -> Repository:
    return repositories.change(request.auth, visible(request, Repository, repository_id), **body.named())


@router.get("/repositories/{repository_id}/branches", response=listing("branches", str))
def list_branches(request: Request, repository_id: str) -> Any:
    """Lists the branches that a task can start from, latest first."""
    names = branch_names(Path(visible(request, Repository, repository_id).local_path))
    return {"branches": names, "total": len(names)}


@router.get("/folders", response=listing("folders", FolderSchema))
def suggest_folders(request: Request, path: str) -> Any:
    """For admins: the first folders on Kandev's machine whose path starts with `path`."""
    folders = repositories.suggest_folders(request.auth, path)
    return {"folders": folders, "total": len(folders)}


@router.delete("/repositories/{repository_id}", response=Deleted)
def remove_repository(request: Request, repository_id: str) -> Deleted:
    """Removes the repository from Kandev, and leaves its folder alone. If it has tasks, the response is a 409."""
    services.remove_repository(visible(request, Repository, repository_id))
    return Deleted()
