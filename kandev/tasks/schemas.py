"""A task as the API and the MCP tools show it."""

from datetime import datetime
from typing import Annotated, Any

from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import Prefetch, QuerySet
from pydantic import AliasChoices, AliasPath, BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer

from kandev.tasks.models import Approval, ProfileSource, Task, TaskState

EmptyAsNull = BeforeValidator(lambda value: value or None)


def ids_of(related: Any) -> list[str]:
    return [record.pk for record in (related if isinstance(related, list) else related.all())]


def in_repositories(checkouts: list[Any]) -> list[Any]:
    return [checkout for checkout in checkouts if checkout.repository_id]


class Schema(BaseModel):
    model_config = ConfigDict(from_attributes=True, populate_by_name=True, use_enum_values=True)


class TraceEntry(Schema):
    source: ProfileSource
    holder: str = Field(description="The name of the task, step, workflow or workspace that was asked.")
    profile_id: str | None
    profile_name: str
    model: str
    won: bool


class CheckoutSchema(Schema):
    repository_id: str
    path: str
    branch: str
    base_branch: str


class TaskSchema(Schema):
    id: str
    title: str
    description: str
    state: TaskState
    owner_id: str = Field(coerce_numbers_to_str=True, description="Whose settings, limits and usage it is under.")
    workspace_id: str
    workflow_id: str = Field(validation_alias=AliasPath("workflow_step", "workflow_id"))
    workflow_step_id: str
    position: float = Field(description="Lower comes first in its step.")
    next_step_id: str | None = Field(description="The step in which it waits for room.")
    blocked_by: Annotated[list[str], BeforeValidator(ids_of)] = Field(
        validation_alias=AliasChoices("listed_blockers", "blockers")
    )
    parent_id: str | None
    creator_id: str | None = Field(description="The task whose agent created this one.")
    agent_profile_id: str | None
    agent_profile_name: str | None = Field(None, validation_alias=AliasPath("agent_profile", "name"))
    model: str | None = Field(
        None,
        validation_alias=AliasPath("agent_profile", "model"),
        description="The model that the profile asks for; empty for the agent's default. Sessions say what ran.",
    )
    profile_source: Annotated[ProfileSource | None, EmptyAsNull]
    profile_trace: list[TraceEntry]
    step_profile_id: str | None = Field(description="Named by the step that it was moved into. It runs while set.")
    executor_id: str
    executor_profile_id: str | None
    checkouts: Annotated[list[CheckoutSchema], BeforeValidator(in_repositories)] = Field(
        validation_alias="all_checkouts", description="One for each repository. The next fields are those of the first."
    )
    repository_id: str | None = Field(validation_alias=AliasPath("checkout", "repository_id"))
    base_branch: str = Field(validation_alias=AliasPath("checkout", "base_branch"))
    branch: str = Field(validation_alias=AliasPath("checkout", "branch"))
    worktree_path: str = Field(validation_alias=AliasPath("checkout", "path"))
    merged_commit: str = Field(validation_alias=AliasPath("checkout", "merged_commit"))
    kept_reason: str = Field(
        validation_alias=AliasPath("checkout", "kept_reason"), description="Why its folder could not be freed."
    )
    left_out: list[str] = Field(
        validation_alias=AliasPath("checkout", "left_out"),
        description="The rebuildable folders that were not saved when its folder was freed.",
    )
    external_id: str
    approval_reason: str = Field(description="Why a person must approve its next turn.")
    archived: bool
    created_at: Annotated[datetime, PlainSerializer(DjangoJSONEncoder().default, str, when_used="json")]


def with_related(tasks: QuerySet[Task]) -> QuerySet[Task]:
    """Fetch what `TaskSchema` reads along with the tasks."""
    # A join would build a step and a profile for each task, and without `to_attr` Django builds a queryset for each.
    blockers = Prefetch("blockers", Task.objects.only("pk"), to_attr="listed_blockers")
    checkouts = Prefetch("checkouts", to_attr="all_checkouts")
    approvals = Prefetch("approvals", Approval.objects.holding(), to_attr="listed_approvals")
    return tasks.prefetch_related("workflow_step", "agent_profile", blockers, checkouts, approvals)  # type: ignore[no-redef]
