from contextlib import suppress
from dataclasses import asdict
from datetime import datetime
from typing import Any, Literal

from ninja import Query, Router, Schema
from pydantic import BaseModel, Field

from kandev.api.auth import Request, visible
from kandev.api.messages import MessageSchema
from kandev.api.schemas import Body, Deleted, Page, listing
from kandev.errors import Refusal
from kandev.git.changes import Changes
from kandev.git.patches import read_patches
from kandev.review import comments, viewed
from kandev.review.agent_review import review_with_agent
from kandev.review.changes import changed_file, changes_of, git_folder, work_of
from kandev.review.models import Comment
from kandev.sessions.models import Message
from kandev.tasks.models import Task
from kandev.utilities.calls import answer_of

router = Router(tags=["Review"])


class ChangedFile(BaseModel):
    path: str
    old_path: str
    status: Literal["added", "deleted", "renamed", "modified"]
    added: int
    removed: int
    binary: bool
    old_mode: str
    new_mode: str
    version: str
    viewed: bool


class ChangeList(BaseModel):
    files: list[ChangedFile]
    total: int
    added: int
    removed: int
    fingerprint: str = Field(
        description="Of these changes and their base. Commit, update, merge and push take it as `seen`."
    )


class PatchPage(Page):
    path: str


class PatchLine(BaseModel):
    kind: Literal["hunk", "context", "added", "removed"]
    text: str
    old: int | None
    new: int | None
    ending: Literal["lf", "crlf", "none"]


class Viewed(Body):
    path: str
    version: str = Field(description='The `version` of the file that you read. `""` takes the mark away.')


class CommentText(Body):
    text: str


class NewComment(CommentText):
    path: str = Field(default="", description="Leave out the path and the line for a general comment.")
    side: Literal["old", "new"] = "new"
    line: int | None = Field(default=None, ge=1)


class CommentSchema(Schema):
    id: str
    task_id: str
    author: str = Field(alias="author.username")
    reviewer: str = Field(description="The profile and model that wrote it, if an agent did.")
    path: str
    side: str
    line: int | None = Field(description="Its number when the comment was written.")
    quote: str
    text: str
    created_at: datetime
    sent_at: datetime | None


class LocatedComment(CommentSchema):
    current_path: str | None = Field(default=None, description="Its file now, if `current_line` is set.")
    current_line: int | None = Field(
        default=None, description="Its line now. `null` for a general comment, or if that line is no longer there."
    )


CommentList = listing("comments", CommentSchema)


@router.get("/tasks/{task_id}/changes", response=ChangeList)
def list_changes(request: Request, task_id: str, page: Query[Page]) -> Any:
    """Lists the files that a merge would change, committed or not."""
    task = visible(request, Task, task_id)
    work = work_of(task.checkout)
    changes = work.changes if work else Changes("", "", [])
    seen = viewed.viewed_paths(request.auth, task, changes)
    files = [
        asdict(file) | {"version": file.version, "viewed": file.path in seen}
        for file in changes.files[page.offset : page.offset + page.limit]
    ]
    counts = {"total": len(changes.files), "added": changes.added, "removed": changes.removed}
    return {"files": files, **counts, "fingerprint": work.version if work else ""}


@router.get("/tasks/{task_id}/changes/patch", response=listing("lines", PatchLine))
def read_patch(request: Request, task_id: str, page: Query[PatchPage]) -> Any:
    task = visible(request, Task, task_id)
    [lines] = read_patches(git_folder(task.checkout), [changed_file(task.checkout, page.path)])
    return {"lines": [line._asdict() for line in lines[page.offset : page.offset + page.limit]], "total": len(lines)}


@router.post("/tasks/{task_id}/changes/viewed", response=Viewed)
def mark_viewed(request: Request, task_id: str, body: Viewed) -> Any:
    viewed.mark_viewed(request.auth, visible(request, Task, task_id), body.path, body.version)
    return body.named()


@router.get("/tasks/{task_id}/comments", response=listing("comments", LocatedComment, "LocatedComments"))
def list_comments(request: Request, task_id: str, page: Query[Page]) -> Any:
    task = visible(request, Task, task_id)
    found = page.of("comments", task.comments.select_related("author"))
    if on_lines := [comment for comment in found["comments"] if comment.line]:
        with suppress(Refusal):  # comments stay readable when the changes are not
            places = comments.locate(task.checkout, changes_of(task.checkout), on_lines)
            for comment in on_lines:
                comment.current_path, comment.current_line = places.get(comment.pk, (None, None))
    return found


@router.post("/tasks/{task_id}/comments", response=CommentSchema)
def add_comment(request: Request, task_id: str, body: NewComment) -> Comment:
    return comments.add_comment(request.auth, visible(request, Task, task_id), **body.named())


@router.post("/tasks/{task_id}/comments/send", response=MessageSchema)
def send_comments(request: Request, task_id: str) -> Message:
    """Sends all unsent comments to the agent, as one message."""
    return comments.send_comments(request.auth, visible(request, Task, task_id))


@router.patch("/comments/{comment_id}", response=CommentSchema)
def edit_comment(request: Request, comment_id: str, body: CommentText) -> Comment:
    return comments.edit_comment(visible(request, Comment, comment_id), body.text)


@router.delete("/comments/{comment_id}", response=Deleted)
def delete_comment(request: Request, comment_id: str) -> Deleted:
    visible(request, Comment, comment_id).delete()
    return Deleted()


@router.post("/tasks/{task_id}/review", response=CommentList)
def review(request: Request, task_id: str) -> Any:
    """Runs the code review utility, waits for it, and returns the unsent comments that it made."""
    call, made = review_with_agent(request.auth, visible(request, Task, task_id))
    answer_of(call)
    return {"comments": made, "total": len(made)}
