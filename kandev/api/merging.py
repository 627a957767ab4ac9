from typing import Any, Literal

from ninja import Router
from pydantic import BaseModel, Field

from kandev.api.auth import Request, visible
from kandev.api.messages import MessageSchema
from kandev.api.schemas import Body
from kandev.errors import NotFound
from kandev.review import base_branch, drafting, merging, missing_base
from kandev.review.merge_preview import MergePreview, preview_merge
from kandev.sessions.models import Message
from kandev.tasks.models import Task
from kandev.tasks.schemas import Schema, TaskSchema

router = Router(tags=["Review"])


class OnWhatWasSeen(Body):
    seen: str | None = Field(
        default=None, description="The `fingerprint` of the changes that you read. If they differ now, it is a 409."
    )


class LandsWork(OnWhatWasSeen):
    allow_conflict_markers: bool = Field(
        default=False, description="Go ahead although files have conflict markers. Otherwise that is a 409."
    )


class Commit(LandsWork):
    message: str = Field(default="", description="Default: the task's title.")


class Merge(Commit):
    strategy: Literal["squash", "merge"] = "squash"


class NewBase(Body):
    branch: str


class Committed(BaseModel):
    commit: str


class Merged(TaskSchema):
    note: str = Field(default="", description="What is left to do, if only Kandev's clone has changed.")


class Updated(BaseModel):
    updated: bool = Field(description="False if the branch had all of its base already.")


class MergePreviewSchema(Schema):
    lands_on: str = Field(description="The base branch, or that of a parent that is merged and done.")
    behind: int = Field(description="How many commits of that branch the task lacks.")
    conflicts: list[str] = Field(description="The files in which a merge would conflict.")
    unfinished: str = Field(description="Such as `merge` or `rebase`, under way in the task's folder.")
    unresolved: list[str] = Field(description="The files that are in conflict there now.")
    conflict_markers: list[str] = Field(description="The files to which the work adds conflict markers.")
    remote_branch: str = Field(description="Such as `origin/main`, if there are `remote_commits`.")
    remote_commits: list[str] = Field(
        description="What the task took from there and its base lacks. A merge first fast-forwards the base to them."
    )
    diverged: bool = Field(description="Whether the base cannot be fast-forwarded to them. A merge is then a 409.")
    reconciles: bool = Field(
        description="Whether the work resolves a conflict between the two. It then needs the strategy `merge`."
    )
    dropped_commits: list[str] = Field(
        description="What the task has from its base, which has since dropped them. A merge leaves their changes out."
    )
    inner_repositories: list[str] = Field(description="Submodules and inner repositories with work of their own.")
    update_commits_files: list[str] = Field(
        description="The files that merge cleanly only with their uncommitted edits, which an update then commits."
    )
    other_branch: str = Field(
        description="The branch that the task's folder is on, if that is not its own. `HEAD` if it is on none."
    )


@router.get("/tasks/{task_id}/outlook", response=MergePreviewSchema)
def read_merge_preview(request: Request, task_id: str) -> MergePreview:
    """Previews a merge. While a file is `unresolved` or a rebase is `unfinished`, the other facts are left empty."""
    return preview_merge(visible(request, Task, task_id).checkout)


@router.post("/tasks/{task_id}/commit", response=Committed)
def commit(request: Request, task_id: str, body: Commit | None = None) -> Any:
    return {"commit": merging.commit(visible(request, Task, task_id).checkout, **(body or Commit()).model_dump())}


@router.post("/tasks/{task_id}/update", response=Updated)
def update_from_base(request: Request, task_id: str, body: OnWhatWasSeen | None = None) -> Any:
    """Merges the base branch into the task's. A conflict is a 409 with `files`, and changes nothing."""
    return {
        "updated": merging.update_from_base(visible(request, Task, task_id).checkout, seen=body.seen if body else None)
    }


@router.post("/tasks/{task_id}/merge", response=Merged)
def merge(request: Request, task_id: str, body: Merge | None = None) -> Merged:
    """Commits any uncommitted work and merges it into the base branch. A conflict is a 409 with `files`."""
    body = body or Merge()
    fields = body.model_dump(exclude={"strategy"})
    task = merging.merge(visible(request, Task, task_id).checkout, squash=body.strategy == "squash", **fields)
    return Merged.model_validate(task).model_copy(update={"note": base_branch.merge_note(task.checkout)})


@router.post("/tasks/{task_id}/base/replace", response=TaskSchema)
def replace_base(request: Request, task_id: str, body: NewBase) -> Task:
    """Gives the task another base branch, if its own was renamed or deleted. Otherwise it is a 409."""
    task = visible(request, Task, task_id)
    missing_base.replace_base(task.checkout, body.branch)
    return task


@router.post("/tasks/{task_id}/resolve", response=MessageSchema)
def ask_to_resolve(request: Request, task_id: str) -> Message:
    """Asks the agent to resolve what stands in the way of a merge, such as a conflict with the base branch."""
    return merging.ask_to_resolve(request.auth, visible(request, Task, task_id).checkout)


class Suggestion(Schema):
    values: dict[str, str] = Field(description="Fields for the call that it is for. Empty if no utility could run.")
    by: list[str]
    problem: str


@router.post("/tasks/{task_id}/suggest/{purpose}", response=Suggestion)
def suggest(request: Request, task_id: str, purpose: str) -> drafting.Draft:
    """Has the utilities write the text for a `commit`, a `merge` or a `push`."""
    task = visible(request, Task, task_id)
    if purpose not in ("commit", "merge", "push"):
        raise NotFound("There are suggestions for commit, merge and push only.")
    if purpose == "push":
        return drafting.draft_pull_request(request.auth, task)
    return drafting.draft_commit(request.auth, task, whole_branch=purpose == "merge")
