from datetime import datetime
from typing import Annotated, Any

from ninja import Query, Router
from pydantic import Field

from kandev.api.auth import Request, visible
from kandev.api.schemas import Page, listing
from kandev.board.models import Task
from kandev.conversations.models import ModelOutcome, Session, SessionState
from kandev.tasks.shapes import EmptyAsNull, Shape

router = Router(tags=["Sessions"])


class SessionShape(Shape):
    """What ran. The names, the mode and `auto_approve` are the profile's at the time; later edits leave them alone."""

    id: str
    task_id: str
    state: SessionState
    agent_profile_id: str
    profile_name: str
    profile_reason: str = Field(description="Why this is not the task's own profile. Empty if it is.")
    agent_name: str
    mode: str
    effective_mode: str
    auto_approve: bool
    requested_model: str
    effective_model: str
    model_outcome: Annotated[ModelOutcome | None, EmptyAsNull]
    models_used: list[str] = Field(description="As the agent reported them.")
    error: str
    error_code: str
    cost_usd: float | None = Field(description="`null` when the agent reports none.")
    context_used: int | None
    context_size: int | None
    created_at: datetime


@router.get("/tasks/{task_id}/sessions", response=listing("sessions", SessionShape))
def list_sessions(request: Request, task_id: str, page: Query[Page]) -> Any:
    """Oldest first."""
    return page.of("sessions", visible(request, Task, task_id).sessions.all())


@router.get("/task-sessions/{session_id}", response=SessionShape)
def get_session(request: Request, session_id: str) -> Session:
    return visible(request, Session, session_id)
