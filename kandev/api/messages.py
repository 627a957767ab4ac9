from datetime import datetime
from typing import Annotated, Any

from django.http import HttpResponse
from ninja import Query, Router
from pydantic import Base64Bytes, Field, Strict

from kandev.api.auth import Request, visible
from kandev.api.schemas import Body, Deleted, Page, listing
from kandev.errors import Invalid
from kandev.sessions.attachments import MAX_IMAGES
from kandev.sessions.models import Attachment, Message, MessageType, Session
from kandev.tasks import inbox, messaging, requests
from kandev.tasks.models import Task
from kandev.tasks.schemas import Schema, TaskSchema, with_related

router = Router(tags=["Messages"])


class NewMessage(Body):
    LARGE_FIELDS = ("images",)

    text: str
    images: list[Annotated[Base64Bytes, Strict(False)]] = Field(
        [], max_length=MAX_IMAGES, description="PNG, JPEG, GIF or WebP, in base64."
    )


class Answer(Body):
    allow: bool = Field(True, description="False refuses a permission, skips a question or rejects a plan.")
    for_session: bool = Field(False, description="Also allow what the permission's `data.scope` names from now on.")
    selected: dict[str, list[str]] = Field({}, description="The chosen options' ids, by the id of their question.")
    text: str = Field("", description="Words of your own, for a question whose `data.takes_text` is true.")


class SubagentSchema(Schema):
    tool_call_id: str
    status: str
    description: str
    prompt: str
    subagent_type: str
    model: str = Field(description="Empty unless the agent reported it.")
    agent_id: str
    duration_ms: int | None
    is_async: bool


class MessageSchema(Schema):
    id: str = Field(coerce_numbers_to_str=True)
    task_id: str
    session_id: str | None = Field(description="`null` for a prompt that waits for its task's first session.")
    type: MessageType
    text: str
    status: str = Field(description="A permission request that waits for an answer is `open`.")
    data: dict[str, Any] = Field(validation_alias="facts")
    thread: str = Field(description="For what a subagent said or did, the `data.key` of the subagent's message.")
    subagent: SubagentSchema | None
    created_at: datetime


class DetailedMessageSchema(MessageSchema):
    detail: dict[str, Any] = Field(description="What may be large, such as a tool call's input and output.")


@router.get("/task-sessions/{session_id}/messages", response=listing("messages", MessageSchema))
def list_messages(request: Request, session_id: str, page: Query[Page]) -> Any:
    """Lists the session's messages, oldest first."""
    return page.of("messages", visible(request, Session, session_id).messages.with_prompts().defer("detail"))


@router.get("/tasks/{task_id}/messages", response=listing("messages", MessageSchema))
def list_task_messages(request: Request, task_id: str, page: Query[Page]) -> Any:
    """Lists the messages of all the task's sessions, and prompts that wait for its first session. Oldest first."""
    return page.of("messages", visible(request, Task, task_id).messages.with_prompts().defer("detail"))


@router.post("/tasks/{task_id}/messages", response=MessageSchema)
def send_message(request: Request, task_id: str, body: NewMessage) -> Message:
    """Starts a turn, or waits for the running turn, a merge, the task's blockers or an approval."""
    return messaging.send_message(request.auth, visible(request, Task, task_id), body.text, body.images)


@router.get("/messages/{message_id}", response=DetailedMessageSchema)
def get_message(request: Request, message_id: str) -> Message:
    return visible(request, Message, message_id)


@router.post("/messages/{message_id}/answer", response=MessageSchema)
def answer_request(request: Request, message_id: str, body: Answer) -> Message:
    """Answers a permission request, a question or a plan. The first answer wins; a later one is a 409."""
    message = visible(request, Message, message_id)
    if message.type == MessageType.QUESTION:
        return requests.answer_question(
            request.auth, message, accept=body.allow, selected=body.selected, text=body.text
        )
    if "allow" not in body.named():
        raise Invalid("Say whether to allow it, with true or false.", field="allow")
    return requests.answer_permission(request.auth, message, allow=body.allow, for_session=body.for_session)


@router.delete("/messages/{message_id}", response=Deleted)
def remove_queued(request: Request, message_id: str) -> Deleted:
    """Takes back a message that is still `queued`. It stays in the list as `cancelled`."""
    messaging.remove_queued(visible(request, Message, message_id))
    return Deleted()


@router.get("/attachments/{attachment_id}")
def get_attachment(request: Request, attachment_id: str) -> HttpResponse:
    """An image that a prompt, an answer or a tool call names in `data.images`."""
    image = visible(request, Attachment, attachment_id)
    return HttpResponse(image.content, content_type=image.media_type)


class Inbox(Schema):
    tasks: list[TaskSchema]
    total: int
    requests: list[MessageSchema] = Field(description="The open permission requests and questions of these tasks.")


@router.get("/inbox", response=Inbox)
def get_inbox(request: Request, page: Query[Page]) -> Any:
    """The tasks that you own or have started which need input or approval, or have failed."""
    listed = page.of("tasks", with_related(inbox.waiting_tasks(request.auth)))
    return listed | {"requests": list(inbox.requests_of(listed["tasks"]).defer("detail"))}
