from typing import Any

from ninja import Router
from pydantic import BaseModel, Field

from kandev.api.auth import Request
from kandev.api.schemas import OMITTED, Body, Reference
from kandev.preferences import services
from kandev.preferences.models import ProfileDefault

router = Router(tags=["Settings"])


class Settings(Body):
    mcp_task_agent_profile_default: str = Field(
        OMITTED,
        description="Where a task gets its profile when an agent creates it and names none.",
        json_schema_extra={"enum": [*ProfileDefault.values]},
    )
    confirm_task_archive: bool = OMITTED
    default_utility_agent_profile_id: Reference = OMITTED
    max_running_agents: int = OMITTED
    max_spawn_depth: int = OMITTED
    max_auto_started_tasks: int = OMITTED
    max_spawned_tasks: int = OMITTED
    task_budget_usd: float | None = OMITTED
    daily_budget_usd: float | None = OMITTED
    agents_paused: bool = OMITTED


class SavedSettings(BaseModel):
    settings: Settings


@router.get("/user/settings", response=SavedSettings)
def get_settings(request: Request) -> Any:
    return {"settings": services.settings_of(request.auth).as_dict()}


@router.patch("/user/settings", response=SavedSettings)
def update_settings(request: Request, body: Settings) -> Any:
    return {"settings": services.update_settings(request.auth, **body.named()).as_dict()}
