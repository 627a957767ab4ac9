"""A task as the API and the MCP tools show it."""

from datetime import datetime
from typing import Annotated, Any

from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import Prefetch, QuerySet
from pydantic import AliasChoices, AliasPath, BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer

from kandev.tasks.models import ProfileSource, Task, TaskState

EmptyAsNull = BeforeValidator(lambda value: value or None)


def ids_of(related: Any) -> list[str]:
    return [record.pk for record in (related if isinstance(related, list) else related.all())]


class Schema(BaseModel):
    model_config = ConfigDict(from_attributes=True, populate_by_name=True, use_enum_values=True)


class TraceEntry(Schema):
    source: ProfileSource
    holder: str = Field(description="The name of the task, step, workflow or workspace that was asked.")
    profile_id: str | None
    profile_name: str
    model: str
    won: bool


class TaskSchema(Schema):
    id: str
    title: str
    description: str
    state: TaskState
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
    repository_id: str | None
    base_branch: str
    branch: str
    worktree_path: str
    merged_commit: str
    kept_reason: str = Field(description="Why archiving left its folder in place.")
    external_id: str
    approval_reason: str
    archived: bool
    created_at: Annotated[datetime, PlainSerializer(DjangoJSONEncoder().default, str, when_used="json")]


def with_related(tasks: QuerySet[Task]) -> QuerySet[Task]:
    """Fetch what `TaskSchema` reads along with the tasks."""
    # A join would build a step and a profile for each task, and without `to_attr` Django builds a queryset for each.
    blockers = Prefetch("blockers", Task.objects.only("pk"), to_attr="listed_blockers")
    return tasks.prefetch_related("workflow_step", "agent_profile", blockers)
