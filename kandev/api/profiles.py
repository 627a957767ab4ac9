from datetime import datetime
from typing import Any

from ninja import Query, Router
from pydantic import Field

from kandev.accounts.users import require_admin
from kandev.agents import services
from kandev.agents.launch.preview import Preview, preview
from kandev.agents.models import Agent, AgentProfile
from kandev.api.auth import Request
from kandev.api.model_schemas import shows_fields_of, takes_fields_of
from kandev.api.schemas import OMITTED, AdminOnly, Body, Deleted, Page, listing
from kandev.api.variables import NewVariable, Variables
from kandev.core.records import find
from kandev.tasks.schemas import Schema

router = Router(tags=["Profiles"])


@takes_fields_of(AgentProfile)
class ProfileChanges(Body):
    env_vars: list[NewVariable] = OMITTED


class NewProfile(ProfileChanges):
    name: str


@shows_fields_of(AgentProfile)
class ProfileSchema(Schema):
    fallback_model: str = Field("", exclude_if=lambda model: not model, description="Left out when empty.")
    env_vars: AdminOnly[Variables]
    created_at: datetime


@router.get("/agent-profiles", response=listing("profiles", ProfileSchema))
def list_profiles(request: Request, page: Query[Page]) -> Any:
    return page.of("profiles", AgentProfile.objects.live())


@router.post("/agents/{agent_id}/profiles", response=ProfileSchema)
def create_profile(request: Request, agent_id: str, body: NewProfile) -> AgentProfile:
    return services.create_profile(request.auth, find(Agent.objects.live(), agent_id), **body.named())


@router.get("/agent-profiles/{profile_id}", response=ProfileSchema)
def get_profile(request: Request, profile_id: str) -> AgentProfile:
    return _profile(profile_id)


@router.patch("/agent-profiles/{profile_id}", response=ProfileSchema)
def update_profile(request: Request, profile_id: str, body: ProfileChanges, force: bool = False) -> AgentProfile:
    """Disabling a profile that is in use is a 409 that lists its `dependents`, unless `force` is true."""
    return services.update_profile(request.auth, _profile(profile_id), force=force, **body.named())


@router.delete("/agent-profiles/{profile_id}", response=Deleted)
def delete_profile(request: Request, profile_id: str, force: bool = False) -> Deleted:
    """A profile that is in use gives a 409 that lists its `dependents`, unless `force` is true."""
    services.delete_profile(request.auth, _profile(profile_id), force=force)
    return Deleted()


@router.post("/agent-profiles/{profile_id}/duplicate", response=ProfileSchema)
def duplicate_profile(request: Request, profile_id: str) -> AgentProfile:
    """Creates a copy of the profile, with the same secrets."""
    return services.duplicate_profile(request.auth, _profile(profile_id))


@router.get("/agent-profiles/{profile_id}/command", response=Preview)
def preview_command(request: Request, profile_id: str) -> Preview:
    """For admins. Shows the command that the profile runs, and the names of the variables that Kandev adds."""
    require_admin(request.auth)
    return preview(_profile(profile_id))


def _profile(pk: str) -> AgentProfile:
    return find(AgentProfile.objects.live(), pk)
