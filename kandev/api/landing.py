from typing import Any, Literal

from ninja import Router
from pydantic import BaseModel, Field

from kandev.api.auth import Request, visible
from kandev.api.messages import MessageShape
from kandev.api.schemas import Body
from kandev.board.models import Task
from kandev.conversations.models import Message
from kandev.review import landing
from kandev.tasks.shapes import TaskShape

router = Router(tags=["Review"])


class Commit(Body):
    message: str = Field(default="", description="Default: the task's title.")


class Merge(Commit):
    strategy: Literal["squash", "merge"] = "squash"


class Push(Body):
    title: str = Field(default="", description="Of the pull request. Default: the task's title.")
    body: str = ""


class Committed(BaseModel):
    commit: str


class Updated(BaseModel):
    updated: bool = Field(description="False if the branch had all of its base already.")


class Pushed(BaseModel):
    pull_request_url: str | None = Field(
        description="The forge's form, filled in. `null` for a remote that is a folder."
    )


@router.post("/tasks/{task_id}/commit", response=Committed)
def commit(request: Request, task_id: str, body: Commit | None = None) -> Any:
    return {"commit": landing.commit(visible(request, Task, task_id), (body or Commit()).message)}


@router.post("/tasks/{task_id}/update", response=Updated)
def update_from_base(request: Request, task_id: str) -> Any:
    """Merges the base branch into the task's. A conflict is a 409 with `files`, and changes nothing."""
    return {"updated": landing.update_from_base(visible(request, Task, task_id))}


@router.post("/tasks/{task_id}/merge", response=TaskShape)
def merge(request: Request, task_id: str, body: Merge | None = None) -> Task:
    """Commits what is uncommitted and lands it on the base branch. A conflict is a 409 with `files`."""
    body = body or Merge()
    return landing.merge(visible(request, Task, task_id), body.message, squash=body.strategy == "squash")


@router.post("/tasks/{task_id}/resolve", response=MessageShape)
def ask_to_resolve(request: Request, task_id: str) -> Message:
    """Asks the agent to merge the base branch and resolve the conflicts."""
    return landing.ask_to_resolve(visible(request, Task, task_id))


@router.post("/tasks/{task_id}/push", response=Pushed)
def push(request: Request, task_id: str, body: Push | None = None) -> Any:
    """Commits what is uncommitted and pushes the task's branch."""
    return {"pull_request_url": landing.push(visible(request, Task, task_id), **(body or Push()).named()) or None}
