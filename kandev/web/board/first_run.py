"""What an empty board offers: the sample project, or the three steps to a first card."""

from contextlib import nullcontext
from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_POST

from kandev.agents.launch.health import agent_status
from kandev.agents.models import Agent, AgentProfile
from kandev.core import records
from kandev.git.addresses import is_address, without_credentials
from kandev.projects import repositories
from kandev.projects.models import Repository, Workspace
from kandev.projects.services import checked_location, create_workspace
from kandev.tasks.sample import play_sample
from kandev.web.http import Request, go, page, refusals_on
from kandev.web.settings.repositories import FOLDER_BOX, SourceField, SourceForm, reporting


class RepositoryForm(SourceForm):
    local_path = SourceField(
        label="Repository folder or URL",
        help_text="A git repository on the machine that runs Kandev, or an address to clone.",
        error_messages={"required": "Type the path of a git repository, such as ~/code/my-project, or its URL."},
        widget=forms.TextInput(FOLDER_BOX | {"placeholder": "~/code/my-project"}),
    )

    def full_clean(self) -> None:
        super().full_clean()
        self.fields["local_path"].widget.attrs["autofocus"] = self.is_bound  # so that its error is read out


def checklist(workspace: Workspace | None, form: RepositoryForm) -> dict[str, Any]:
    agents = [agent for agent in Agent.objects.live() if not agent.scripted]
    return {
        "agents": [(agent, agent_status(agent)) for agent in sorted(agents, key=lambda agent: not agent.installed)],
        "profiles": list(AgentProfile.objects.usable().exclude(agent__kind="demo")[:5]),
        "repositories": list(workspace.repositories.all()[:5]) if workspace else [],
        "form": form,
    }


def add_first_repository(request: Request) -> HttpResponse:
    """Add a repository, and with it a workspace of the same name if none is given."""
    workspace_id = request.POST.get("workspace")
    workspace = records.find(Workspace.objects.visible_to(request.user), workspace_id) if workspace_id else None
    form = RepositoryForm(request.user, request.POST if request.method == "POST" else None)
    if form.is_valid():
        with refusals_on(form, "local_path"):
            repository = _add(request, workspace, form.cleaned_data["local_path"])
            return go(request, reverse("board", query={"workspace": repository.workspace_id}))
    return page(request, "board/page.html", {"workspace": workspace, "first_run": checklist(workspace, form)})


def _add(request: Request, workspace: Workspace | None, typed: str) -> Repository:
    user, remote = request.user, is_address(typed)
    place = {"url": without_credentials(typed)} if remote else {"local_path": checked_location(typed)["local_path"]}
    if workspace is None and (known := Repository.objects.visible_to(user).filter(**place).first()):
        messages.info(request, f"The workspace “{known.workspace}” has that repository already.")
        return known
    with reporting(user) as report, repositories.cloned(user, typed, report) if remote else nullcontext(place) as place:
        fields = place | checked_location(place["local_path"])
        with transaction.atomic():
            home = workspace or create_workspace(user, name="My workspace")
            repository = records.create(Repository(workspace=home, **fields))
            if workspace is None:
                records.update(home, name=repository.name)
            return repository


@require_POST
def sample(request: Request) -> HttpResponse:
    task = play_sample(request.user)
    request.session["workspace"] = task.workspace_id
    return go(request, task.get_absolute_url())
