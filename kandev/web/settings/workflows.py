"""The workflow editor."""

from functools import partial

from django.db.models import Prefetch
from django.http import HttpResponse, QueryDict
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from kandev.core import records
from kandev.importers.workflow_yaml import exporting
from kandev.projects import workflows
from kandev.projects.models import Workflow, WorkflowStep
from kandev.web.choices import all_profiles
from kandev.web.http import Request
from kandev.web.settings.confirming import confirm
from kandev.web.settings.index import SECTIONS
from kandev.web.settings.saving import REDRAW, Context, saving_page
from kandev.web.settings.workflow_forms import StepDetailsForm, WorkflowDetailsForm

SECTION = next(section for section in SECTIONS if section.url_name == "workspaces")
SHIFTS = {"up": -1, "down": 1}


def edit_workflow(request: Request, workflow_id: str) -> HttpResponse:
    added = _rearrange(_find(request, workflow_id), request.POST.get(REDRAW, ""))

    def build(data: QueryDict | None) -> Context:
        with_steps = Prefetch("steps", WorkflowStep.objects.select_related("agent_profile", "pull_from_step"))
        workflow = records.find(Workflow.objects.visible_to(request.user).prefetch_related(with_steps), workflow_id)
        profiles = all_profiles()
        steps = list(workflow.steps.all())
        forms = [StepDetailsForm(data, step, steps, request.user, profiles) for step in steps]
        for form in forms:
            form.starts_unfolded = form.step == added or bool(form.picked and form.picked.problem)
        return {
            "section": SECTION,
            "workflow": workflow,
            "workspace": workflow.workspace,
            "form": WorkflowDetailsForm(data, workflow, request.user, profiles),
            # Clear pulls before setting others, or reversing a pull would look like a cycle.
            "saving_order": sorted(forms, key=lambda form: bool(form["pull_from_step"].value())),
            "steps": forms,
            "start": workflow.start_step() if steps else None,
            "can_add": len(steps) < workflows.MAX_STEPS,
            "obstacle": workflows.why_workflow_cannot_be_deleted(workflow),
        }

    return saving_page(request, "settings/workflow.html", build)


def _rearrange(workflow: Workflow, button: str) -> WorkflowStep | None:
    """Add or move a step at once; the page is then drawn again with its drafts. Returns the step that is new."""
    action, _, step_id = button.partition(":")
    if action in SHIFTS:
        workflows.shift_step(records.find(workflow.steps.all(), step_id), SHIFTS[action])
    return workflows.add_step(workflow, name="New step") if action == "add" else None


def export_workflow(request: Request, workflow_id: str) -> HttpResponse:
    workflow = _find(request, workflow_id)
    disposition = content_disposition_header(True, f"{slugify(workflow.name, allow_unicode=True) or 'workflow'}.yml")
    text = exporting.export_workflow(workflow)
    return HttpResponse(text, content_type=exporting.CONTENT_TYPE, headers={"Content-Disposition": disposition})


def delete_workflow(request: Request, workflow_id: str) -> HttpResponse:
    workflow = _find(request, workflow_id)
    return confirm(
        request,
        partial(workflows.delete_workflow, workflow),
        verb="Delete",
        name=workflow.name,
        consequence="Its steps and their prompts go with it. Export it first to keep a copy.",
        back=workflow.get_absolute_url(),
        after=workflow.workspace.get_absolute_url(),
    )


def delete_step(request: Request, workflow_id: str, step_id: str) -> HttpResponse:
    step = records.find(_find(request, workflow_id).steps.all(), step_id)
    return confirm(
        request,
        partial(workflows.delete_step, step),
        verb="Delete",
        name=step.name,
        consequence="Its prompt and settings go with it. Save your other changes first.",
        back=step.get_absolute_url(),
    )


def _find(request: Request, workflow_id: str) -> Workflow:
    return records.find(Workflow.objects.visible_to(request.user), workflow_id)
