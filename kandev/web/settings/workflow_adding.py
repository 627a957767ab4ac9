"""Two ways to a new workflow: from a shipped one, or from a file."""

from base64 import b64decode, b64encode
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.text import capfirst

from kandev.agents.models import AgentProfile
from kandev.core import records
from kandev.importers.workflow_yaml import shipped
from kandev.importers.workflow_yaml.document import MAX_BYTES
from kandev.importers.workflow_yaml.importing import import_workflows
from kandev.importers.workflow_yaml.profiles import Unmatched
from kandev.projects.models import Workspace
from kandev.web.choices import offer, profile_choices, profile_label
from kandev.web.http import Request, refusals_on
from kandev.web.settings.index import settings_page

ANSWER, NO_PROFILE = "profile-", "none"


class NewWorkflowForm(forms.Form):
    template = forms.CharField(initial=shipped.DEFAULT)
    review_profile_id = forms.ChoiceField(
        label="Profile that reviews",
        required=False,
        help_text="For Second opinion. Another agent or model than the one that builds sees other mistakes.",
    )
    name = forms.CharField(max_length=200, required=False, help_text="Left empty, it is named as above.")


class ImportForm(forms.Form):
    file = forms.FileField(required=False, allow_empty_file=True, help_text="YAML or JSON, up to 1 MiB.")
    text = forms.CharField(
        label="Or paste it",
        required=False,
        strip=False,
        widget=forms.Textarea({"rows": 10, "class": "code", "spellcheck": "false"}),
    )
    # A browser does not send a file twice, so the page carries it while it asks for profiles.
    held = forms.CharField(required=False, widget=forms.HiddenInput)

    def clean_held(self) -> bytes:
        try:
            return b64decode(self.cleaned_data["held"])
        except ValueError as error:
            raise forms.ValidationError("The file was damaged on its way. Choose it again.") from error

    def clean(self) -> dict[str, Any]:
        file, text, held = (self.cleaned_data.get(name) for name in ("file", "text", "held"))
        if file and text and text.strip():
            raise forms.ValidationError("There is both a file and pasted text. Give only one.")
        if not (file or text or held or self.errors):
            raise forms.ValidationError("Choose a file, or paste its text.")
        return {"data": file.read(MAX_BYTES + 1) if file else held or (text or "").encode()}


def new_workflow(request: Request, workspace_id: str) -> HttpResponse:
    workspace = records.find(Workspace.objects.visible_to(request.user), workspace_id)
    form = NewWorkflowForm(request.POST if request.method == "POST" else None)
    offer(form, "review_profile_id", profile_choices("Choose a profile"))
    if form.is_valid():
        with refusals_on(form):
            workflow = shipped.create_workflow(workspace, **form.cleaned_data)
            messages.success(request, f"Created “{workflow}”.")
            return redirect(workflow)
    context = {"workspace": workspace, "form": form, "templates": shipped.templates()}
    return settings_page(request, "settings/workflow_new.html", context)


def import_file(request: Request, workspace_id: str) -> HttpResponse:
    workspace = records.find(Workspace.objects.visible_to(request.user), workspace_id)
    form = ImportForm(request.POST, request.FILES) if request.method == "POST" else ImportForm()
    context: dict[str, Any] = {"workspace": workspace, "form": form}
    if form.is_valid():
        data = form.cleaned_data["data"]
        given = {name: value for name, value in request.POST.dict().items() if name.startswith(ANSWER) and value}
        answers = {name.removeprefix(ANSWER): "" if value == NO_PROFILE else value for name, value in given.items()}
        with refusals_on(form):
            try:
                outcome = import_workflows(workspace, data, answers)
                context |= {"outcome": outcome, "created": workspace.workflows.filter(name__in=outcome.created)}
            except Unmatched as unmatched:
                context |= {"questions": _questions(unmatched), "given": given, "held": b64encode(data).decode()}
    return settings_page(request, "settings/workflow_import.html", context)


def _questions(unmatched: Unmatched) -> forms.Form:
    form = forms.Form()
    profiles = [
        (profile.pk, profile_label(profile) + (" · auto-approves" if profile.auto_approve else ""))
        for profile in AgentProfile.objects.usable().select_related("agent")
    ]
    choices = [("", "Choose a profile"), *profiles, (NO_PROFILE, "No profile of its own")]
    for question in unmatched.questions:
        form.fields[ANSWER + question.key] = forms.ChoiceField(
            label=capfirst(question.users),
            help_text=f"The file asks for “{question.description}”: {question.reason}.",
            choices=choices,
        )
    return form
