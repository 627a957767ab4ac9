from typing import Any

from ninja import Router
from pydantic import BaseModel, Field

from kandev.api.auth import Request, visible
from kandev.api.merging import OnWhatWasSeen
from kandev.review import pushing
from kandev.review.shown import PushPreview, preview_push, work_of
from kandev.tasks.models import Task
from kandev.tasks.schemas import Schema

router = Router(tags=["Review"])


class Push(OnWhatWasSeen):
    title: str = Field(default="", description="Of the pull request. Default: the task's title.")
    body: str = ""
    branch: str = Field(default="", description="Its name on the remote. Default: the last one, or its own.")


class Pushed(BaseModel):
    pull_request_url: str | None = Field(
        description="The forge's form, filled in. `null` for a remote that is a folder."
    )


class PushPreviewSchema(Schema):
    base_commits: list[str] = Field(description="The base's commits that the remote lacks. A push publishes them too.")
    fingerprint: str = Field(
        validation_alias="version", description="Identifies these and the changes. A push's `seen`."
    )


@router.get("/tasks/{task_id}/push", response=PushPreviewSchema)
def read_push_preview(request: Request, task_id: str) -> PushPreview:
    """What a push would publish besides the task's changes."""
    checkout = visible(request, Task, task_id).checkout
    work = work_of(checkout)
    return preview_push(checkout, work) if work else PushPreview([], "")


@router.post("/tasks/{task_id}/push", response=Pushed)
def push(request: Request, task_id: str, body: Push | None = None) -> Any:
    """Commits what is uncommitted and pushes the task's branch."""
    return {
        "pull_request_url": pushing.push(visible(request, Task, task_id).checkout, **(body or Push()).named()) or None
    }
