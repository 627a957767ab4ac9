from datetime import datetime
from typing import Any

from ninja import Query, Router
from pydantic import Field

from kandev.api.auth import Request, visible
from kandev.api.schemas import Body, Page, listing
from kandev.board.models import Task
from kandev.conversations.models import Message, MessageType, Session
from kandev.conversations.permissions import answer_permission
from kandev.errors import NotFound
from kandev.tasks import flow
from kandev.tasks.shapes import Shape

router = Router(tags=["Messages"])


class NewMessage(Body):
    text: str


class Answer(Body):
    allow: bool


class MessageShape(Shape):
    id: str = Field(coerce_numbers_to_str=True)
    session_id: str
    type: MessageType
    text: str
    status: str = Field(description="A permission request that waits for an answer is `open`.")
    data: dict[str, Any]
    created_at: datetime


class DetailedMessageShape(MessageShape):
    detail: dict[str, Any] = Field(description="What may be large, such as a tool call's input and output.")


@router.get("/task-sessions/{session_id}/messages", response=listing("messages", MessageShape))
def list_messages(request: Request, session_id: str, page: Query[Page]) -> Any:
    """Oldest first."""
    return page.of("messages", visible(request, Session, session_id).messages.defer("detail"))


@router.post("/tasks/{task_id}/messages", response=MessageShape)
def send_message(request: Request, task_id: str, body: NewMessage) -> Message:
    """Starts a turn, or waits for the one that is running to end."""
    return flow.send_message(visible(request, Task, task_id), body.text)


@router.get("/messages/{message_id}", response=DetailedMessageShape)
def get_message(request: Request, message_id: str) -> Message:
    return _message(request, message_id)


@router.post("/messages/{message_id}/answer", response=MessageShape)
def answer_request(request: Request, message_id: str, body: Answer) -> Message:
    """Allows or refuses a permission request, for this once. The first answer wins; a later one is a 409."""
    return answer_permission(request.auth, _message(request, message_id), allow=body.allow)


def _message(request: Request, pk: str) -> Message:
    try:
        return visible(request, Message, pk)
    except ValueError:  # a message's key is a number, and callers need not know that
        raise NotFound(f"There is no message with the id {pk!r}.") from None
