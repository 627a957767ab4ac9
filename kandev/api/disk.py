from typing import Any, Literal

from ninja import Query, Router
from pydantic import AliasPath, Field

from kandev.api.auth import Request, visible
from kandev.api.schemas import Page
from kandev.core import disk
from kandev.tasks import freeing, holdings
from kandev.tasks.models import Task
from kandev.tasks.schemas import Schema, TaskSchema

router = Router(tags=["Disk"])


class Holding(Schema):
    task_id: str = Field(validation_alias=AliasPath("task", "pk"))
    title: str = Field(validation_alias=AliasPath("task", "title"))
    archived: bool = Field(validation_alias=AliasPath("task", "archived"))
    kind: Literal["worktree", "folder", "saved_files"] = Field(description="Only a worktree can be freed.")
    bytes: int | None = Field(validation_alias="size", description="Null until it has been measured.")
    kept_reason: str = Field(validation_alias=AliasPath("checkout", "kept_reason"))


class Disk(Schema):
    tasks: list[Holding]
    total: int
    bytes: int = Field(description="What all these tasks hold.")
    free_bytes: int
    measuring: bool = Field(description="If true, ask again for newer figures.")


class Folder(Schema):
    left_out: list[str] = Field(description="The rebuildable folders that freeing or archiving would not save.")
    fingerprint: str = Field(description="Freeing takes it as `seen`.")


@router.get("/disk", response=Disk)
def get_disk(request: Request, page: Query[Page]) -> Any:
    """Lists what your workspaces' tasks hold on the disk, largest first. Folders are measured in the background."""
    sizes = holdings.sizes_for(request.auth)
    rows = holdings.holdings(sizes, list(sizes.by_checkout)[page.offset : page.offset + page.limit])
    figures = {"bytes": sizes.total, "free_bytes": disk.space().free, "measuring": sizes.measuring}
    return {"tasks": rows, "total": len(sizes.by_checkout)} | figures


@router.get("/tasks/{task_id}/folder", response=Folder)
def get_folder(request: Request, task_id: str) -> Any:
    """Says what freeing the task's worktree would leave out."""
    left_out = freeing.left_out_of(visible(request, Task, task_id))
    return {"left_out": left_out, "fingerprint": freeing.free_version(left_out)}


@router.delete("/tasks/{task_id}/folder", response=TaskSchema)
def free_folder(request: Request, task_id: str, seen: str | None = None) -> Task:
    """Saves the task's work and removes its worktree, which comes back when the task goes on."""
    return freeing.free_task(visible(request, Task, task_id), seen=seen)
