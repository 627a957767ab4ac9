from datetime import datetime
from typing import Any

from django.db.models import Prefetch, QuerySet
from ninja import Query, Router
from pydantic import Field, model_validator

from kandev.accounts.users import require_admin
from kandev.agents import services
from kandev.agents.launch.health import State, agent_status
from kandev.agents.launch.probe import probe_agent
from kandev.agents.models import Agent, AgentProfile
from kandev.api.auth import Request
from kandev.api.profiles import ProfileSchema
from kandev.api.schemas import OMITTED, AdminOnly, Body, Deleted, Page, listing
from kandev.core.records import find
from kandev.tasks.schemas import Schema

router = Router(tags=["Agents"])


class NewAgent(Body):
    name: str
    command: list[str] = Field(description="The program and its arguments.", examples=[["my-agent", "--acp"]])


class AgentChanges(Body):
    name: str = OMITTED
    command: list[str] = Field(OMITTED, description="Empty gives an agent from the catalogue its usual command.")


class StatusSchema(Schema):
    state: State
    label: str
    advice: str
    command: AdminOnly[str] = Field(description="The command that fixes it, if there is one.")


class AgentSchema(Schema):
    id: str
    name: str
    kind: str = Field(description="Its key in the catalogue. Empty for an agent that was added by hand.")
    command: AdminOnly[list[str]] = Field(validation_alias="argv")
    installed: bool
    status: StatusSchema
    scripted: bool
    version: str
    models: list[dict[str, Any]] = Field(description="What the last probe saw. The live session decides.")
    modes: list[dict[str, Any]]
    options: list[dict[str, Any]]
    probed_at: datetime | None
    probe_code: str = Field(description="Why the last probe failed, in a word. Empty if it did not.")
    probe_error: AdminOnly[str]
    profiles: list[ProfileSchema] = Field(validation_alias="live_profiles")
    created_at: datetime

    @model_validator(mode="before")
    @classmethod
    def _with_status(cls, agent: Any) -> Any:
        agent.status = agent_status(agent)
        return agent


@router.get("/agents", response=listing("agents", AgentSchema))
def list_agents(request: Request, page: Query[Page]) -> Any:
    return page.of("agents", _agents())


@router.post("/agents", response=AgentSchema)
def create_agent(request: Request, body: NewAgent) -> Agent:
    return find(_agents(), services.create_agent(request.auth, **body.named()).pk)


@router.get("/agents/{agent_id}", response=AgentSchema)
def get_agent(request: Request, agent_id: str) -> Agent:
    return find(_agents(), agent_id)


@router.patch("/agents/{agent_id}", response=AgentSchema)
def update_agent(request: Request, agent_id: str, body: AgentChanges) -> Agent:
    return services.update_agent(request.auth, find(_agents(), agent_id), **body.named())


@router.delete("/agents/{agent_id}", response=Deleted)
def delete_agent(request: Request, agent_id: str, force: bool = False) -> Deleted:
    """Deletes the agent and its profiles. A profile in use gives a 409 that lists its `dependents`, unless forced."""
    services.delete_agent(request.auth, find(_agents(), agent_id), force=force)
    return Deleted()


@router.post("/agents/{agent_id}/probe", response=AgentSchema)
def probe(request: Request, agent_id: str) -> Agent:
    """For admins. Launches the agent to list its models, and sends no prompt. A failure is in `probe_error`."""
    require_admin(request.auth)
    return probe_agent(find(_agents(), agent_id))


def _agents() -> QuerySet[Agent]:
    profiles = Prefetch("profiles", AgentProfile.objects.live(), to_attr="live_profiles")
    return Agent.objects.live().prefetch_related(profiles)
