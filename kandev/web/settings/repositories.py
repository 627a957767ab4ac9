"""Adding a repository to a workspace, changing it and removing it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from django import forms
from django.contrib import messages
from django.core.cache import cache
from django.http import HttpResponse, JsonResponse, QueryDict
from django.shortcuts import redirect
from django.urls import reverse
from django_htmx.http import trigger_client_event

from kandev.accounts.models import User
from kandev.core import records
from kandev.errors import Refusal
from kandev.git.addresses import is_address, without_credentials
from kandev.git.repository import branch_names, find_root
from kandev.projects import repositories, services
from kandev.projects.models import Repository, Workspace
from kandev.web.http import Request, refusals_on
from kandev.web.rendering import EXACT_TEXT
from kandev.web.settings.confirming import confirm
from kandev.web.settings.index import settings_page
from kandev.web.settings.model_forms import RecordForm
from kandev.web.settings.saving import Context, saving_page

FOLDER_BOX = EXACT_TEXT | {"list": "folders"}
BRANCH_BOX = EXACT_TEXT | {"list": "branches"}


class SourceField(forms.CharField):
    def bound_data(self, data: Any, initial: Any) -> Any:
        """Strip credentials, so that a form that is rendered again does not repeat a password."""
        return without_credentials(data or "")


class SourceForm(forms.Form):
    """A form with a `SourceField` named `local_path`. Only an admin may clone, so a member is asked for a folder."""

    def __init__(self, user: User, data: QueryDict | None = None) -> None:
        super().__init__(data)
        if not user.is_staff:
            field = self.fields["local_path"]
            field.label = str(field.label).removesuffix(" or URL")
            field.help_text = "A git repository on the machine that runs Kandev. An admin can clone one by its URL."
            field.error_messages["required"] = "Give the repository’s path, as in ~/code/my-project."


class NewRepositoryForm(SourceForm):
    local_path = SourceField(
        label="Folder or URL",
        help_text="A git repository on the machine that runs Kandev, or an address to clone.",
        error_messages={"required": "Give the repository’s path, as in ~/code/my-project, or its URL."},
        widget=forms.TextInput(FOLDER_BOX | {"placeholder": "~/code/my-project"}),
    )
    default_branch = forms.CharField(
        label="Base branch",
        required=False,
        help_text="Left empty, it is read from the repository.",
        widget=forms.TextInput(BRANCH_BOX),
    )


class RepositoryForm(RecordForm):
    model = Repository
    widgets = {
        "default_branch": forms.TextInput(BRANCH_BOX),
        "local_path": forms.TextInput(FOLDER_BOX),
        "copy_files": forms.Textarea(EXACT_TEXT | {"rows": "3", "placeholder": ".env"}),
        "setup_script": forms.Textarea(EXACT_TEXT | {"rows": "5", "placeholder": "npm ci"}),
    }

    def __init__(
        self, data: QueryDict | None, user: User, repository: Repository, check_result: dict[str, Any] | Refusal
    ) -> None:
        super().__init__(data, repository, user)
        self.check_result = check_result

    def apply(self, user: User) -> None:
        if isinstance(self.check_result, Refusal):
            raise self.check_result
        records.update(self.record, **self.check_result)


@contextmanager
def reporting(user: User) -> Iterator[Callable[[str], None]]:
    """Yield a callback that stores a clone's progress, for the `progress` view to read."""
    try:
        yield partial(cache.set, f"clone-{user.pk}")
    finally:
        cache.delete(f"clone-{user.pk}")


def progress(request: Request) -> HttpResponse:
    return JsonResponse({"progress": cache.get(f"clone-{request.user.pk}", "")})


def suggestions(request: Request) -> HttpResponse:
    typed = request.GET.get("path", "").replace("\0", "")
    folders, branches = repositories.suggest_folders(request.user, typed), []
    with suppress(Refusal):
        branches = branch_names(find_root(typed))
    return JsonResponse({"folders": folders, "branches": branches})


def add_repository(request: Request, workspace_id: str) -> HttpResponse:
    workspace = records.find(Workspace.objects.visible_to(request.user), workspace_id)

    def draw(form: NewRepositoryForm) -> HttpResponse:
        context = {"workspace": workspace, "repository_form": form}
        return settings_page(request, "settings/repositories.html", context, "panel")

    form = NewRepositoryForm(request.user, request.POST if request.method == "POST" else None)
    if form.is_valid():
        with refusals_on(form, "local_path"), reporting(request.user) as report:
            fields = dict(form.cleaned_data)
            if is_address(fields["local_path"]):
                fields["url"] = fields.pop("local_path")
            added = f"Added “{repositories.add(request.user, workspace, report=report, **fields).name}”."
            if request.htmx:
                return trigger_client_event(draw(NewRepositoryForm(request.user)), "toast", {"value": added})
            messages.success(request, added)
            return redirect("workspace", workspace.pk)
    return draw(form)


def edit_repository(request: Request, repository_id: str) -> HttpResponse:
    # Git is asked first, since the page is saved in one transaction.
    stored = _find(request, repository_id)
    branches = branch_names(Path(stored.local_path))
    check_result = _check_changes(request, stored)

    def build(data: QueryDict | None) -> Context:
        repository = _find(request, repository_id)
        form = RepositoryForm(data, request.user, repository, check_result)
        return {"repository": repository, "form": form, "branches": branches}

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


def _check_changes(request: Request, repository: Repository) -> dict[str, Any] | Refusal:
    """What saving the submitted form would store, or why it would be refused."""
    form = RepositoryForm(request.POST or None, request.user, repository, {})
    try:
        return repositories.checked(request.user, repository, form.changes) if form.is_valid() else {}
    except Refusal as refusal:
        return refusal


def _find(request: Request, repository_id: str) -> Repository:
    return records.find(Repository.objects.visible_to(request.user).select_related("workspace"), repository_id)
