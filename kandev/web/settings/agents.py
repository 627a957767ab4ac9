"""The agents: which are installed, what each offers, and adding or deleting one."""

import shlex
from dataclasses import dataclass
from functools import partial

from django import forms
from django.contrib import messages
from django.db.models import Prefetch
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.http import require_POST
from django_htmx.http import trigger_client_event

from kandev.accounts.models import User
from kandev.accounts.users import require_admin
from kandev.agents import services
from kandev.agents.catalogue import CATALOGUE
from kandev.agents.launch.health import Flaw, State, Status, agent_status, profile_flaws
from kandev.agents.launch.probe import probe_agent
from kandev.agents.models import Agent, AgentProfile
from kandev.agents.validators import validate_command_line
from kandev.core import records
from kandev.executors.arguments import split_arguments
from kandev.web.http import Request, refusals_on
from kandev.web.rendering import EXACT_TEXT
from kandev.web.settings.confirming import confirm
from kandev.web.settings.index import settings_page
from kandev.web.settings.saving import Context, DraftForm, saving_page


class AgentForm(forms.Form):
    name = forms.CharField(max_length=200)
    command = forms.CharField(
        validators=[validate_command_line],
        help_text="The command line that starts it in ACP mode. No shell runs it, so ~, $NAME and pipes are not "
        "expanded. Put quotes around an argument with spaces.",
        widget=forms.TextInput(EXACT_TEXT | {"placeholder": "my-agent --acp"}),
    )

    def clean_command(self) -> list[str]:
        return split_arguments(self.cleaned_data["command"])


class AgentDraft(DraftForm, AgentForm):
    def __init__(self, data: QueryDict | None, agent: Agent) -> None:
        super().__init__(data, initial={"name": agent.name, "command": shlex.join(agent.command)})
        self.agent = agent
        if agent.entry:
            command = self.fields["command"]
            command.required = False
            command.widget.attrs["placeholder"] = shlex.join(agent.entry.command)
            command.help_text = f"Leave it empty for the usual command. {command.help_text}"

    def apply(self, user: User) -> None:
        services.update_agent(user, self.agent, **self.changes)


@dataclass(frozen=True)
class Listed:
    agent: Agent
    status: Status
    command: str
    profiles: list[tuple[AgentProfile, list[Flaw]]]

    @classmethod
    def of(cls, agent: Agent) -> "Listed":
        profiles = [(profile, profile_flaws(profile)) for profile in agent.profiles.all()]
        return cls(agent, agent_status(agent), shlex.join(agent.argv), profiles)

    @property
    def in_use(self) -> bool:
        return self.status.state != State.MISSING or bool(self.profiles) or not self.agent.entry


def agents(request: Request) -> HttpResponse:
    found = Agent.objects.live().prefetch_related(Prefetch("profiles", AgentProfile.objects.live()))
    listed = [Listed.of(agent) for agent in found]
    context = {
        "in_use": [item for item in listed if item.in_use],
        "missing": [item for item in listed if not item.in_use],
    }
    return settings_page(request, "settings/agents.html", context, "agents")


@require_POST
def refresh_models(request: Request, agent_id: str) -> HttpResponse:
    require_admin(request.user)
    agent = probe_agent(records.find(Agent.objects.live(), agent_id))
    return announce_models(agents(request), agent) if request.htmx else redirect(agent_url(agent))


def announce_models(response: HttpResponse, agent: Agent) -> HttpResponse:
    """Add a toast for a successful probe. A failed probe has a notice on the page instead."""
    offered = f"{agent.name} offers {len(agent.models)} model{pluralize(agent.models)}."
    return response if agent.probe_error else trigger_client_event(response, "toast", {"value": offered})


def new_agent(request: Request) -> HttpResponse:
    require_admin(request.user)
    if (kind := request.POST.get("kind", "")) in CATALOGUE:
        return _added(request, services.catalogue_agent(kind))
    form = AgentForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with refusals_on(form):
            return _added(request, services.create_agent(request.user, **form.cleaned_data))
    present = set(Agent.objects.live().values_list("kind", flat=True))
    absent = [entry for entry in CATALOGUE.values() if entry.key not in present]
    return settings_page(request, "settings/agent_new.html", {"form": form, "absent": absent})


def edit_agent(request: Request, agent_id: str) -> HttpResponse:
    def build(data: QueryDict | None) -> Context:
        return {"form": AgentDraft(data, records.find(Agent.objects.live(), agent_id))}

    require_admin(request.user)
    return saving_page(request, "settings/agent.html", build)


def delete_agent(request: Request, agent_id: str) -> HttpResponse:
    require_admin(request.user)
    agent = records.find(Agent.objects.live(), agent_id)
    dependents = [item for profile in agent.profiles.live() for item in services.dependents(profile)]
    return confirm(
        request,
        partial(services.delete_agent, request.user, agent, force=bool(dependents)),
        verb="Delete",
        name=agent.name,
        consequence="Its profiles are deleted with it. The program stays installed, and past sessions stay readable.",
        back=reverse("agents"),
        dependents=list(dict.fromkeys(dependents)),
    )


def agent_url(agent: Agent) -> str:
    return reverse("agents", fragment=f"agent-{agent.pk}")


def _added(request: Request, agent: Agent) -> HttpResponse:
    messages.success(request, f"Added “{agent.name}”. Give it a profile to use it.")
    return redirect(agent_url(agent))
