"""The forms and views that create a task."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_POST

from kandev.agents.models import ExecutorProfile
from kandev.core.records import find, update
from kandev.errors import Invalid
from kandev.projects.models import Workflow, WorkflowStep
from kandev.tasks.create import create_task
from kandev.tasks.profile_choice import choose_for_person
from kandev.web.choices import offer, profile_choices
from kandev.web.http import Request, done, go, page, refusals_on
from kandev.web.task.links import board_url


class PromptField(forms.CharField):
    def to_python(self, value: Any) -> str:
        """Normalise line breaks, which browsers send as CRLF."""
        return (super().to_python(value) or "").replace("\r\n", "\n")


class CardForm(forms.Form):
    title = forms.CharField(
        max_length=200,
        error_messages={"required": "Give the task a title."},
        widget=forms.TextInput({"autofocus": True}),
    )
    description = PromptField(
        label="Prompt",
        required=False,
        help_text="What the agent is to do. Left empty, it gets the title.",
        widget=forms.Textarea({"rows": 6}),
    )


class NewTaskForm(CardForm):
    agent_profile = forms.ChoiceField(label="Profile", required=False)
    make_default = forms.BooleanField(label="Make it this workspace's default profile", required=False, initial=True)
    repository = forms.ChoiceField(required=False)
    base_branch = forms.CharField(required=False, help_text="Left empty, it is the repository's default branch.")
    executor_profile = forms.ChoiceField(label="Runs in", required=False)

    def __init__(self, data: Any, *, start: WorkflowStep, **options: Any) -> None:
        super().__init__(data, **options)
        workspace = start.workflow.workspace
        default = choose_for_person(start, None).winner
        empty = (
            f"Default: {default.profile_name} · {default.model or 'default model'}" if default else "Choose a profile"
        )
        repositories = list(workspace.repositories.values_list("pk", "name"))
        offer(self, "agent_profile", profiles := profile_choices(empty))
        offer(self, "repository", repositories or [("", "None: an empty folder")])
        usual = workspace.default_executor_profile or "its own worktree"
        executors = [(one.pk, f"{one.name} ({one.executor_id})") for one in ExecutorProfile.objects.all()]
        offer(self, "executor_profile", [("", f"Default: {usual}"), *executors])
        if default or len(profiles) == 1:
            del self.fields["make_default"]
        elif len(profiles) == 2:  # the only one is offered, and it is still the user who picks it
            self.initial["agent_profile"] = profiles[1][0]
        self.has_profiles = len(profiles) > 1


@require_POST
def quick_add(request: Request) -> HttpResponse:
    """Create a task from a title alone. No agent starts."""
    form = CardForm(request.POST)
    if not form.is_valid():
        raise Invalid(str(next(iter(form.errors.values()))[0]))
    step, repository = request.POST.get("step"), request.POST.get("repository")
    task = create_task(request.user, workflow_step_id=step, repository_id=repository, **form.cleaned_data)
    return done(request, board_url(task))


def new_task(request: Request) -> HttpResponse:
    if "workflow" not in request.GET:
        return go(request, reverse("board"))
    workflow = find(Workflow.objects.visible_to(request.user), request.GET["workflow"])
    start, first = workflow.start_step(), workflow.steps.all()[0]
    form = NewTaskForm(request.POST if request.method == "POST" else None, start=start)
    if form.is_valid():
        entered, starting = form.cleaned_data, "later" not in request.POST
        with refusals_on(form):
            task = create_task(
                request.user,
                workflow_step_id=(start if starting else first).pk,
                title=entered["title"],
                description=entered["description"],
                agent_profile_id=entered["agent_profile"],
                executor_profile_id=entered["executor_profile"],
                repository_id=entered["repository"],
                base_branch=entered["base_branch"],
                start_agent=starting,
            )
            if entered.get("make_default") and entered["agent_profile"]:
                update(workflow.workspace, default_agent_profile_id=entered["agent_profile"])
            return go(request, task.get_absolute_url() if starting else board_url(task))
    return page(request, "board/new_task.html", {"form": form, "workflow": workflow, "first": first}, "dialog")
