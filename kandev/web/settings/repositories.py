"""Adding a repository to a workspace, changing it and removing it."""

from functools import partial

from django import forms
from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect
from django.urls import reverse
from django_htmx.http import trigger_client_event

from kandev.accounts.models import User
from kandev.board import services
from kandev.board.models import Repository, Workspace
from kandev.core import records
from kandev.web.http import Request, refusals_on
from kandev.web.rendering import EXACT_TEXT
from kandev.web.settings.confirming import confirm
from kandev.web.settings.index import settings_page
from kandev.web.settings.saving import Context, DraftForm, saving_page


class NewRepositoryForm(forms.Form):
    local_path = forms.CharField(
        label="Folder",
        help_text="A git repository on the machine that runs Kandev.",
        error_messages={"required": "Give the repository’s path, as in ~/code/my-project."},
        widget=forms.TextInput(EXACT_TEXT | {"placeholder": "~/code/my-project"}),
    )
    default_branch = forms.CharField(
        required=False, help_text="Left empty, it is read from the repository.", widget=forms.TextInput(EXACT_TEXT)
    )


class RepositoryForm(DraftForm):
    name = forms.CharField(max_length=200)
    default_branch = forms.CharField(
        help_text="New tasks branch from it. Tasks that exist keep the branch that they started from.",
        widget=forms.TextInput(EXACT_TEXT),
    )

    def __init__(self, data: QueryDict | None, repository: Repository) -> None:
        super().__init__(data, initial=forms.model_to_dict(repository, list(self.base_fields)))
        self.repository = repository

    def apply(self, user: User) -> None:
        records.update(self.repository, **self.changes)


def add_repository(request: Request, workspace_id: str) -> HttpResponse:
    workspace = records.find(Workspace.objects.visible_to(request.user), workspace_id)

    def draw(form: NewRepositoryForm) -> HttpResponse:
        context = {"workspace": workspace, "repository_form": form}
        return settings_page(request, "settings/repositories.html", context, "panel")

    form = NewRepositoryForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with refusals_on(form):
            added = f"Added “{services.add_repository(workspace, **form.cleaned_data).name}”."
            if request.htmx:
                return trigger_client_event(draw(NewRepositoryForm()), "toast", {"value": added})
            messages.success(request, added)
            return redirect("workspace", workspace.pk)
    return draw(form)


def edit_repository(request: Request, repository_id: str) -> HttpResponse:
    def build(data: QueryDict | None) -> Context:
        repository = _find(request, repository_id)
        return {"repository": repository, "form": RepositoryForm(data, repository)}

    return saving_page(request, "settings/repository.html", build)


def remove_repository(request: Request, repository_id: str) -> HttpResponse:
    repository = _find(request, repository_id)
    return confirm(
        request,
        partial(services.remove_repository, repository),
        verb="Remove",
        name=repository.name,
        consequence="Kandev forgets it, and its folder is not touched. A repository that has tasks cannot be removed.",
        back=reverse("workspace", args=[repository.workspace_id]),
    )


def _find(request: Request, repository_id: str) -> Repository:
    return records.find(Repository.objects.visible_to(request.user).select_related("workspace"), repository_id)
