from typing import Annotated, Any

from django.http import HttpResponse
from ninja import Query, Router
from pydantic import BeforeValidator, Field

from kandev.api.auth import Request, visible
from kandev.api.model_schemas import shows_fields_of, takes_fields_of
from kandev.api.schemas import OMITTED, Body, Deleted, Page, Reference, listing
from kandev.core import records
from kandev.importers.workflow_yaml import exporting, importing, shipped
from kandev.projects import workflows
from kandev.projects.models import Workflow, WorkflowStep, Workspace
from kandev.tasks import flow
from kandev.tasks.schemas import Schema

router = Router(tags=["Workflows"])

EXPORT_ONLY = ["show_in_command_panel"]
YAML = {"content": {exporting.CONTENT_TYPE: {"schema": {"type": "string"}}}}


class NewWorkflow(Body):
    name: str = Field("", description="Left out, it is the template's.")
    template: str = Field(shipped.DEFAULT, json_schema_extra={"enum": [*shipped.templates()]})
    review_profile_id: Reference = None


@takes_fields_of(Workflow)
class WorkflowChanges(Body):
    pass


@takes_fields_of(WorkflowStep, without=EXPORT_ONLY)
class StepChanges(Body):
    events: dict[str, Any] = Field(OMITTED, examples=[{"on_enter": [{"type": "auto_start_agent"}]}])


class NewStep(StepChanges):
    name: str


class StepOrder(Body):
    step_ids: list[str]


@shows_fields_of(WorkflowStep, without=EXPORT_ONLY)
class StepSchema(Schema):
    events: dict[str, Any]


@shows_fields_of(Workflow)
class WorkflowSchema(Schema):
    steps: Annotated[list[StepSchema], BeforeValidator(lambda steps: list(steps.all()))]


@router.get("/workspaces/{workspace_id}/workflows", response=listing("workflows", WorkflowSchema))
def list_workflows(request: Request, workspace_id: str, page: Query[Page]) -> Any:
    return page.of("workflows", visible(request, Workspace, workspace_id).workflows.prefetch_related("steps"))


@router.post("/workspaces/{workspace_id}/workflows", response=WorkflowSchema)
def create_workflow(request: Request, workspace_id: str, body: NewWorkflow) -> Workflow:
    """Creates a workflow from a template. `second-opinion` needs `review_profile_id`."""
    return shipped.create_workflow(visible(request, Workspace, workspace_id), **body.named())


@router.post(
    "/workspaces/{workspace_id}/workflows/import", response=importing.Outcome, openapi_extra={"requestBody": YAML}
)
def import_workflows(request: Request, workspace_id: str, use_profile: Query[list[str]] = OMITTED) -> Any:
    """Imports the YAML file in the body. `use_profile=KEY:ID` maps a profile that a refusal listed, `KEY:` to none."""
    answers = {key: pk for key, _, pk in (answer.partition(":") for answer in use_profile or ())}
    return importing.import_workflows(visible(request, Workspace, workspace_id), request.body, answers)


@router.get("/workflows/{workflow_id}/export", openapi_extra={"responses": {200: {"description": "OK", **YAML}}})
def export_workflow(request: Request, workflow_id: str) -> HttpResponse:
    text = exporting.export_workflow(visible(request, Workflow, workflow_id))
    return HttpResponse(text, content_type=f"{exporting.CONTENT_TYPE}; charset=utf-8")


@router.get("/workflows/{workflow_id}", response=WorkflowSchema)
def get_workflow(request: Request, workflow_id: str) -> Workflow:
    return visible(request, Workflow, workflow_id)


@router.patch("/workflows/{workflow_id}", response=WorkflowSchema)
def update_workflow(request: Request, workflow_id: str, body: WorkflowChanges) -> Workflow:
    return records.update(visible(request, Workflow, workflow_id), **body.changes(request.auth, Workflow))


@router.delete("/workflows/{workflow_id}", response=Deleted)
def delete_workflow(request: Request, workflow_id: str) -> Deleted:
    workflows.delete_workflow(visible(request, Workflow, workflow_id))
    return Deleted()


@router.post("/workflows/{workflow_id}/steps", response=StepSchema)
def add_step(request: Request, workflow_id: str, body: NewStep) -> WorkflowStep:
    """Adds a step before the last one, so that the tasks that are done stay done."""
    return workflows.add_step(visible(request, Workflow, workflow_id), **body.changes(request.auth, WorkflowStep))


@router.post("/workflows/{workflow_id}/reorder", response=WorkflowSchema)
def reorder_steps(request: Request, workflow_id: str, body: StepOrder) -> Workflow:
    return workflows.reorder_steps(visible(request, Workflow, workflow_id), body.step_ids)


@router.get("/workflow-steps/{step_id}", response=StepSchema)
def get_step(request: Request, step_id: str) -> WorkflowStep:
    return visible(request, WorkflowStep, step_id)


@router.patch("/workflow-steps/{step_id}", response=StepSchema)
def update_step(request: Request, step_id: str, body: StepChanges) -> WorkflowStep:
    return flow.change_step(visible(request, WorkflowStep, step_id), **body.changes(request.auth, WorkflowStep))


@router.delete("/workflow-steps/{step_id}", response=Deleted)
def delete_step(request: Request, step_id: str) -> Deleted:
    workflows.delete_step(visible(request, WorkflowStep, step_id))
    return Deleted()
