from typing import Any

from django.db.models import Prefetch
from ninja import Query, Router
from pydantic import Field

from kandev.agents import services
from kandev.agents.models import Executor, ExecutorProfile, ExecutorType
from kandev.api.auth import Request
from kandev.api.model_schemas import shows_fields_of, takes_fields_of
from kandev.api.schemas import OMITTED, AdminOnly, Body, Page, listing
from kandev.api.variables import NewVariable, Variables
from kandev.core.records import find
from kandev.tasks.schemas import Schema

router = Router(tags=["Executors"])


@takes_fields_of(ExecutorProfile)
class ExecutorProfileChanges(Body):
    env_vars: list[NewVariable] = OMITTED


class NewExecutorProfile(ExecutorProfileChanges):
    name: str


@shows_fields_of(ExecutorProfile)
class ExecutorProfileSchema(Schema):
    env_vars: AdminOnly[Variables]


class ExecutorSchema(Schema):
    id: str
    type: ExecutorType
    profiles: list[ExecutorProfileSchema] = Field(validation_alias="listed_profiles")


@router.get("/executors", response=listing("executors", ExecutorSchema))
def list_executors(request: Request, page: Query[Page]) -> Any:
    return page.of("executors", Executor.objects.prefetch_related(Prefetch("profiles", to_attr="listed_profiles")))


@router.post("/executors/{executor_id}/profiles", response=ExecutorProfileSchema)
def create_executor_profile(request: Request, executor_id: str, body: NewExecutorProfile) -> ExecutorProfile:
    return services.create_executor_profile(request.auth, find(Executor.objects.all(), executor_id), **body.named())


@router.get("/executor-profiles/{executor_profile_id}", response=ExecutorProfileSchema)
def get_executor_profile(request: Request, executor_profile_id: str) -> ExecutorProfile:
    return find(ExecutorProfile.objects.all(), executor_profile_id)


@router.patch("/executor-profiles/{executor_profile_id}", response=ExecutorProfileSchema)
def update_executor_profile(
    request: Request, executor_profile_id: str, body: ExecutorProfileChanges
) -> ExecutorProfile:
    profile = find(ExecutorProfile.objects.all(), executor_profile_id)
    return services.update_executor_profile(request.auth, profile, **body.named())
