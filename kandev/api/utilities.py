from datetime import datetime
from typing import Annotated, Any

from ninja import Query, Router
from pydantic import Field, create_model

from kandev.api.auth import Request
from kandev.api.schemas import OMITTED, Body, Deleted, Page, Reference, listing
from kandev.core.records import find
from kandev.sessions.models import ModelOutcome
from kandev.tasks.schemas import EmptyAsNull, Schema
from kandev.utilities import services
from kandev.utilities.calls import call_utility
from kandev.utilities.models import BindingState, Utility
from kandev.utilities.prompts import VARIABLES

router = Router(tags=["Utility agents"])


class UtilityChanges(Body):
    name: str = OMITTED
    description: str = OMITTED
    prompt: str = OMITTED
    enabled: bool = OMITTED
    agent_profile_id: Reference = OMITTED


class NewUtility(UtilityChanges):
    name: str
    prompt: str


class UtilitySchema(Schema):
    id: str
    name: str
    description: str
    prompt: str
    builtin: bool
    enabled: bool
    agent_profile_id: str | None = Field(description="An `unconfigured` binding keeps the id of its deleted profile.")
    profile_binding_state: BindingState


class CallSchema(Schema):
    id: str
    success: bool
    agent_profile_id: str | None
    profile_name: str
    requested_model: str
    model: str = Field(validation_alias="effective_model")
    model_outcome: Annotated[ModelOutcome | None, EmptyAsNull]
    models_used: list[str]
    mode: str
    warning: str
    response: str
    error: str
    duration_ms: int | None
    cost_usd: float | None
    created_at: datetime


class Execution(CallSchema):
    call_id: str = Field(validation_alias="id")


_values: dict[str, Any] = {name: (str, Field("", description=about)) for name, about in VARIABLES.values()}
Execute = create_model("Execute", __base__=Body, utility_agent_id=str, **_values)


@router.get("/utility/agents", response=listing("agents", UtilitySchema, title="Utility"))
def list_utilities(request: Request, page: Query[Page]) -> Any:
    return page.of("agents", Utility.objects.all())


@router.post("/utility/agents", response=UtilitySchema)
def create_utility(request: Request, body: NewUtility) -> Utility:
    """For admins. A custom utility needs `agent_profile_id`."""
    return services.create_utility(request.auth, **body.named())


@router.get("/utility/agents/{utility_id}", response=UtilitySchema)
def get_utility(request: Request, utility_id: str) -> Utility:
    return _utility(utility_id)


@router.patch("/utility/agents/{utility_id}", response=UtilitySchema)
def update_utility(request: Request, utility_id: str, body: UtilityChanges) -> Utility:
    """For admins. Setting a profile makes the binding `explicit`; clearing it on a built-in, `inherit`."""
    return services.update_utility(request.auth, _utility(utility_id), **body.named())


@router.post("/utility/agents/{utility_id}/reset", response=UtilitySchema)
def reset_prompt(request: Request, utility_id: str) -> Utility:
    """For admins. Restores a built-in utility's original prompt."""
    return services.reset_prompt(request.auth, _utility(utility_id))


@router.delete("/utility/agents/{utility_id}", response=Deleted)
def delete_utility(request: Request, utility_id: str) -> Deleted:
    services.delete_utility(request.auth, _utility(utility_id))
    return Deleted()


@router.get("/utility/agents/{utility_id}/calls", response=listing("calls", CallSchema))
def list_calls(request: Request, utility_id: str, page: Query[Page]) -> Any:
    """Lists the utility's calls, newest first. A member sees only their own."""
    return page.of("calls", _utility(utility_id).calls.visible_to(request.auth))


@router.post("/utility/execute", response=Execution)
def execute(request: Request, body: Execute) -> Any:  # type: ignore[valid-type]
    """Runs a utility and waits for its answer. A failed or refused call has `success: false` and an `error`."""
    values = Body.named(body)
    return call_utility(request.auth, values.pop("utility_agent_id"), values)


def _utility(pk: str) -> Utility:
    return find(Utility.objects.all(), pk)
