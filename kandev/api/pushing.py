from typing import Any

from ninja import Router
from pydantic import BaseModel, Field

from kandev.api.auth import Request, visible
from kandev.api.merging import LandsWork
from kandev.api.messages import MessageSchema
from kandev.api.schemas import Body
from kandev.checkouts.bases import Base
from kandev.git import fetching
from kandev.review import base_branch, fixing, pushing
from kandev.review.changes import work_of
from kandev.review.shown import preview_push
from kandev.sessions.models import Message
from kandev.tasks.models import Task

router = Router(tags=["Review"])


class Push(LandsWork):
    title: str = Field(default="", description="Of the pull request. Default: the task's title.")
    body: str = ""
    branch: str = Field(default="", description="Its name on the remote. Default: the last one, or its own.")
    replace: str = Field(
        default="", description="The `remote_commit` of a `branch_rewritten` refusal, to overwrite its `commits`."
    )


class Pushed(BaseModel):
    pull_request_url: str | None = Field(
        description="The forge's form, filled in. `null` for a remote that is a folder."
    )


class PushPreviewSchema(BaseModel):
    base_commits: list[str] = Field(description="The base's commits that the remote lacks. A push publishes them too.")
    fingerprint: str = Field(description="Identifies these and the changes. A push's `seen`.")
    pull_request_base: str = Field(description="The nearest of the task's bases that the remote has.")
    other_commits: list[str] = Field(description="What the pull request would hold besides the task's changes.")


class Pulled(BaseModel):
    commits: list[str] = Field(description="What was brought in, newest first.")


class Fix(Body):
    fix: str = Field(description="The `fix` of a refused commit, merge or push.")
    output: str = Field(default="", description="Its `output`.")


class BaseSchema(BaseModel):
    branch: str
    upstream: str = Field(description="Such as `origin/main`.")
    behind: int = Field(description="How many of its commits the base branch lacks.")
    ahead: int = Field(description="How many commits of the base branch it lacks.")
    unpublished: list[str] = Field(description="The commits that only Kandev's clone has.")
    dropped: list[str] = Field(description="The base branch's commits that a forced push took off the remote.")
    fetching: bool = Field(description="The remote has not answered yet, so the counts are those of the last fetch.")
    warning: str = Field(description="Why the base branch may lack commits of the remote.")
    fingerprint: str = Field(description="Identifies both branches' commits.")


class OnBase(Body):
    seen: str | None = Field(default=None, description="The base's `fingerprint`. If it differs now, it is a 409.")


class UpdateBase(OnBase):
    merge: bool = Field(default=False, description="Allows a merge commit, where the two have diverged.")
    reset: bool = Field(default=False, description="Allows taking the `dropped` commits off the base branch.")


class PublishBase(OnBase):
    branch: str = Field(default="", description="A new name on the remote, for a pull request. Default: its own.")


@router.get("/tasks/{task_id}/push", response=PushPreviewSchema)
def read_push_preview(request: Request, task_id: str) -> Any:
    """What a push would publish besides the task's changes."""
    checkout = visible(request, Task, task_id).checkout
    if not (work := work_of(checkout)):
        return {"base_commits": [], "fingerprint": "", "pull_request_base": "", "other_commits": []}
    preview, pull_request = preview_push(checkout, work), pushing.preview_pull_request(checkout, work)
    return {
        "base_commits": preview.base_commits,
        "fingerprint": preview.version,
        "pull_request_base": pull_request.base.branch,
        "other_commits": pull_request.other_commits,
    }


@router.post("/tasks/{task_id}/push", response=Pushed)
def push(request: Request, task_id: str, body: Push | None = None) -> Any:
    """Commits what is uncommitted and pushes the task's branch."""
    return {
        "pull_request_url": pushing.push(visible(request, Task, task_id).checkout, **(body or Push()).named()) or None
    }


@router.post("/tasks/{task_id}/pull", response=Pulled)
def pull(request: Request, task_id: str) -> Any:
    """Merges the commits of the task's branch on the remote into its own: the way out of `behind_remote`."""
    return {"commits": pushing.pull(visible(request, Task, task_id).checkout)}


@router.post("/tasks/{task_id}/fix", response=MessageSchema)
def ask_to_fix(request: Request, task_id: str, body: Fix) -> Message:
    """Asks the agent to fix what a hook or the remote refused."""
    return fixing.ask_to_fix(request.auth, visible(request, Task, task_id), body.fix, body.output)


@router.get("/tasks/{task_id}/base", response=BaseSchema | None)
def read_base(request: Request, task_id: str) -> Any:
    """Fetches the base branch's remote, and compares the two. `null` if it has none."""
    base = base_branch.base_of(visible(request, Task, task_id).checkout)
    if base:
        base.fetch().wait_unless_slow(fetching.WAIT_SECONDS)
    return base and _described(base)


@router.post("/tasks/{task_id}/base/update", response=BaseSchema)
def update_base(request: Request, task_id: str, body: UpdateBase | None = None) -> Any:
    """Brings the base branch up to date with its remote. The task's own branch does not change."""
    return _described(
        base_branch.update_base(visible(request, Task, task_id).checkout, **(body or UpdateBase()).named())
    )


@router.post("/tasks/{task_id}/base/push", response=Pushed)
def publish_base(request: Request, task_id: str, body: PublishBase | None = None) -> Any:
    """Pushes the base branch of a repository that was added by URL, never by force."""
    address = base_branch.publish_base(visible(request, Task, task_id).checkout, **(body or PublishBase()).named())
    return {"pull_request_url": address or None}


def _described(base: Base) -> dict[str, Any]:
    status = base.status()
    return {
        **{name: getattr(status, name) for name in ("branch", "behind", "ahead", "fetching", "warning")},
        "upstream": str(status.upstream),
        "unpublished": base_branch.unpublished_commits(base, status),
        "dropped": base_branch.dropped_commits(base, status),
        "fingerprint": status.version,
    }
