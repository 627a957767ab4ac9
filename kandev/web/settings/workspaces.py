"""The list of workspaces, and the page of each."""

from functools import partial

from django import forms
from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect
from django.urls import reverse

from kandev.accounts.users import require_admin
from kandev.core import records
from kandev.projects import services
from kandev.projects.models import Workspace
from kandev.web.choices import all_profiles
from kandev.web.http import Request, refusals_on
from kandev.web.settings.confirming import confirm
from kandev.web.settings.index import settings_page
from kandev.web.settings.repositories import NewRepositoryForm
from kandev.web.settings.saving import Context, saving_page
from kandev.web.settings.workspace_forms import WorkflowForm, WorkspaceForm


class NewWorkspaceForm(forms.Form):
    name = forms.CharField(
        label="Name of the new workspace",
        max_length=200,
        widget=forms.TextInput({"placeholder": "A project, a client or a team", "autocomplete": "off"}),
    )


def workspaces(request: Request) -> HttpResponse:
    form = NewWorkspaceForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with refusals_on(form):
            made = services.create_workspace(request.user, **form.cleaned_data)
            messages.success(request, f"Created “{made.name}”. Add a repository to it.")
            return redirect("workspace", made.pk)
    visible = Workspace.objects.visible_to(request.user).select_related("default_agent_profile")
    listed = visible.annotate(repository_count=Count("repositories")).order_by("created_at")
    return settings_page(request, "settings/workspaces.html", {"workspaces": listed, "form": form})


def edit_workspace(request: Request, workspace_id: str) -> HttpResponse:
    def build(data: QueryDict | None) -> Context:
        workspace = records.find(Workspace.objects.visible_to(request.user), workspace_id)
        profiles = all_profiles()
        workflows = [
            WorkflowForm(data, flow, request.user, profiles) for flow in workspace.workflows.prefetch_related("steps")
        ]
        return {
            "workspace": workspace,
            "form": WorkspaceForm(data, workspace, request.user, profiles),
            "workflows": workflows,
            "steps": [step for workflow in workflows for step in workflow.steps],
            "no_profiles": all(profile.problem for profile in profiles.values()),
            "repository_form": NewRepositoryForm(request.user),
        }

    return saving_page(request, "settings/workspace.html", build)


def delete_workspace(request: Request, workspace_id: str) -> HttpResponse:
    workspace = records.find(Workspace.objects.visible_to(request.user), workspace_id)
    require_admin(request.user)
    return confirm(
        request,
        partial(services.delete_workspace, request.user, workspace),
        verb="Delete",
        name=workspace.name,
        consequence="Its workflows go with it, and the folders of its repositories are not touched. "
        "A workspace that has tasks cannot be deleted.",
        back=reverse("workspace", args=[workspace.pk]),
        after=reverse("workspaces"),
    )
