from typing import Annotated, Any

from ninja import Query, Router
from pydantic import BeforeValidator, Field

from kandev.api.auth import Request, visible
from kandev.api.schemas import OMITTED, Body, Page, Reference, listing
from kandev.board.models import StepColor, Workflow, WorkflowStep, Workspace
from kandev.core import records
from kandev.tasks.shapes import Shape

router = Router(tags=["Workflows"])


class WorkflowChanges(Body):
    name: str = OMITTED
    description: str = OMITTED
    prompt: str = OMITTED
    agent_profile_id: Reference = OMITTED


class StepChanges(Body):
    name: str = OMITTED
    color: str = Field(OMITTED, json_schema_extra={"enum": [*StepColor.values]})
    is_start_step: bool = OMITTED
    prompt: str = OMITTED
    allow_manual_move: bool = OMITTED
    auto_advance_requires_signal: bool = OMITTED
    cancel_triggers_turn_complete: bool = OMITTED
    auto_archive_after_hours: int = OMITTED
    wip_limit: int = OMITTED
    pull_from_step_id: Reference = OMITTED
    events: dict[str, Any] = Field(OMITTED, examples=[{"on_enter": [{"type": "auto_start_agent"}]}])
    agent_profile_id: Reference = OMITTED


class StepShape(Shape):
    id: str
    workflow_id: str
    name: str
    position: int
    color: str
    is_start_step: bool
    prompt: str
    allow_manual_move: bool
    auto_advance_requires_signal: bool
    cancel_triggers_turn_complete: bool
    auto_archive_after_hours: int
    wip_limit: int
    pull_from_step_id: str | None
    events: dict[str, Any]
    agent_profile_id: str | None


class WorkflowShape(Shape):
    id: str
    workspace_id: str
    name: str
    description: str
    prompt: str
    agent_profile_id: str | None
    steps: Annotated[list[StepShape], BeforeValidator(lambda steps: list(steps.all()))]


@router.get("/workspaces/{workspace_id}/workflows", response=listing("workflows", WorkflowShape))
def list_workflows(request: Request, workspace_id: str, page: Query[Page]) -> Any:
    return page.of("workflows", visible(request, Workspace, workspace_id).workflows.prefetch_related("steps"))


@router.get("/workflows/{workflow_id}", response=WorkflowShape)
def get_workflow(request: Request, workflow_id: str) -> Workflow:
    return visible(request, Workflow, workflow_id)


@router.patch("/workflows/{workflow_id}", response=WorkflowShape)
def update_workflow(request: Request, workflow_id: str, body: WorkflowChanges) -> Workflow:
    return records.update(visible(request, Workflow, workflow_id), **body.named())


@router.get("/workflow-steps/{step_id}", response=StepShape)
def get_step(request: Request, step_id: str) -> WorkflowStep:
    return visible(request, WorkflowStep, step_id)


@router.patch("/workflow-steps/{step_id}", response=StepShape)
def update_step(request: Request, step_id: str, body: StepChanges) -> WorkflowStep:
    return records.update(visible(request, WorkflowStep, step_id), **body.named())
