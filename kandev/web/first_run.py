"""What an empty board offers: the sample project, or the three steps to a first card."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.views.decorators.http import require_POST

from kandev.board.models import Repository, Workspace
from kandev.board.services import add_repository, create_workspace
from kandev.core import records
from kandev.git.repository import find_root
from kandev.launch.health import agent_status
from kandev.profiles.models import Agent, AgentProfile
from kandev.tasks.sample import play_sample
from kandev.web.http import Request, go, page, refusals_on


class RepositoryForm(forms.Form):
    local_path = forms.CharField(
        label="Repository folder",
        help_text="A git repository on the machine that runs Kandev. Each card gets a worktree of its own.",
        error_messages={"required": "Type the path of a git repository, such as ~/code/my-project."},
        widget=forms.TextInput({"placeholder": "~/code/my-project", "autocapitalize": "off", "spellcheck": "false"}),
    )

    def full_clean(self) -> None:
        super().full_clean()
        self.fields["local_path"].widget.attrs["autofocus"] = self.is_bound  # so that its error is read out


def checklist(workspace: Workspace | None, form: RepositoryForm | None = None) -> dict[str, Any]:
    agents = [agent for agent in Agent.objects.live() if not agent.scripted]
    return {
        "agents": [(agent, agent_status(agent)) for agent in sorted(agents, key=lambda agent: not agent.installed)],
        "profiles": list(AgentProfile.objects.usable().exclude(agent__kind="demo")[:5]),
        "repositories": list(workspace.repositories.all()[:5]) if workspace else [],
        "form": form or RepositoryForm(),
    }


def add_first_repository(request: Request) -> HttpResponse:
    """Add a repository, and with it a workspace of the same name if none is given."""
    workspace_id = request.POST.get("workspace")
    workspace = records.find(Workspace.objects.visible_to(request.user), workspace_id) if workspace_id else None
    form = RepositoryForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with refusals_on(form, "local_path"), transaction.atomic():
            root = str(find_root(form.cleaned_data["local_path"]))
            if workspace is None and (
                known := Repository.objects.visible_to(request.user).filter(local_path=root).first()
            ):
                messages.info(request, f"The workspace “{known.workspace}” has that repository already.")
                return go(request, f"/?workspace={known.workspace_id}")
            home = workspace or create_workspace(request.user, name="My workspace")
            repository = add_repository(home, **form.cleaned_data)
            if workspace is None:
                records.update(home, name=repository.name)
            return go(request, f"/?workspace={home.pk}")
    return page(request, "board/page.html", {"workspace": workspace, "first_run": checklist(workspace, form)})


@require_POST
def sample(request: Request) -> HttpResponse:
    task = play_sample(request.user)
    request.session["workspace"] = task.workspace_id
    return go(request, task.get_absolute_url())
