from datetime import datetime
from typing import Annotated, Any

from ninja import Query, Router
from pydantic import AliasPath, Field

from kandev.api.auth import Request, visible
from kandev.api.schemas import Body, Deleted, Page, listing
from kandev.sessions.models import ModelOutcome, Session, SessionState, TurnOutcome
from kandev.tasks import messaging
from kandev.tasks.models import Task
from kandev.tasks.requests import revoke_allowances
from kandev.tasks.schemas import EmptyAsNull, Schema, TaskSchema

router = Router(tags=["Sessions"])


class SessionSchema(Schema):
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
    chosen_model: str = Field(description="What a person switched to, if they did.")
    chosen_mode: str
    allowed_scopes: list[str] = Field(description="What a person allowed for this session.")
    offers: dict[str, Any] = Field(
        validation_alias="capabilities", description="The agent's `models`, `modes` and `commands`, and `images`."
    )
    error: str
    error_code: str
    cost_usd: float | None = Field(description="`null` when the agent reports none.")
    context_used: int | None
    context_size: int | None
    created_at: datetime


@router.get("/tasks/{task_id}/sessions", response=listing("sessions", SessionSchema))
def list_sessions(request: Request, task_id: str, page: Query[Page]) -> Any:
    """Lists the task's sessions, oldest first."""
    return page.of("sessions", visible(request, Task, task_id).sessions.with_cost())


class TurnSchema(Schema):
    """One prompt and its answer. What the agent did not report is `null`, never 0."""

    id: str
    session_id: str | None
    message_id: str | None = Field(validation_alias="prompt_id", coerce_numbers_to_str=True, description="Its prompt.")
    prompt: str | None = Field(None, validation_alias=AliasPath("prompt", "text"))
    prompt_kind: str | None = Field(None, validation_alias=AliasPath("prompt", "kind"))
    author: str | None = Field(
        None,
        validation_alias=AliasPath("prompt", "author", "username"),
        description="Who wrote the prompt or started the task. `null` for an agent or the workflow.",
    )
    outcome: TurnOutcome
    agent_profile_id: str | None = Field(None, validation_alias=AliasPath("session", "agent_profile_id"))
    profile_name: str
    agent_name: str
    requested_model: str
    effective_model: str
    model_outcome: Annotated[ModelOutcome | None, EmptyAsNull]
    models_used: list[str]
    mode: str
    auto_approve: bool
    executor: str
    cost_usd: float | None
    input_tokens: int | None = Field(description="Cached ones included.")
    output_tokens: int | None
    created_at: datetime
    ended_at: datetime | None


@router.get("/tasks/{task_id}/turns", response=listing("turns", TurnSchema))
def list_turns(request: Request, task_id: str, page: Query[Page]) -> Any:
    """Lists the task's turns, oldest first."""
    turns = visible(request, Task, task_id).turns.filter(utility=False)
    return page.of("turns", turns.select_related("prompt__author", "session").defer("session__capabilities"))


@router.get("/task-sessions/{session_id}", response=SessionSchema)
def get_session(request: Request, session_id: str) -> Session:
    return visible(request, Session, session_id)


class Switch(Body):
    model: str = ""
    mode: str = ""


class Continuation(Body):
    agent_profile_id: str
    text: str = ""


@router.post("/tasks/{task_id}/switch", response=SessionSchema)
def switch(request: Request, task_id: str, body: Switch) -> Session:
    """Switches the latest session's model or mode from its next turn, and records that in the conversation."""
    return messaging.steer(request.auth, visible(request, Task, task_id), **body.named())


@router.post("/tasks/{task_id}/continue", response=TaskSchema)
def continue_with(request: Request, task_id: str, body: Continuation) -> Task:
    """Stops the agent and goes on with another profile, in a new session that is handed the conversation."""
    return messaging.continue_with(request.auth, visible(request, Task, task_id), body.agent_profile_id, body.text)


@router.delete("/task-sessions/{session_id}/allowed-scopes", response=Deleted)
def ask_again(request: Request, session_id: str) -> Deleted:
    """Takes back every "Allow for this session"."""
    revoke_allowances(visible(request, Session, session_id))
    return Deleted()
