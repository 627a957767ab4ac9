"""Adding, editing, duplicating and deleting a profile."""

from contextlib import suppress
from functools import partial

from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST
from django_htmx.http import trigger_client_event

from kandev.accounts.users import require_admin
from kandev.agents import services
from kandev.agents.launch.probe import probe_agent
from kandev.agents.models import Agent, AgentProfile
from kandev.core import records
from kandev.errors import NotFound
from kandev.web.http import Request, refusals_on
from kandev.web.settings.agents import agent_url, announce_models
from kandev.web.settings.confirming import confirm
from kandev.web.settings.index import settings_page
from kandev.web.settings.profile_forms import NewProfileForm, ProfileForm
from kandev.web.settings.saving import REDRAW, Context, saving_page
from kandev.web.task.links import visible_task


def new_profile(request: Request, agent_id: str) -> HttpResponse:
    require_admin(request.user)
    agent = records.find(Agent.objects.live(), agent_id)
    if answer := _list_models(request, agent):
        return answer
    wanted = request.GET.get("next", "")
    safe = wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, None)
    after = wanted if safe else agent_url(agent)
    form = NewProfileForm(request.POST if request.method == "POST" else None, AgentProfile(agent=agent), request.user)
    if REDRAW in request.POST:
        form.errors.clear()
    elif form.is_valid():
        with refusals_on(form):
            profile = services.create_profile(request.user, agent, **form.as_fields(form.cleaned_data))
            messages.success(request, f"Added the profile “{profile.name}”.")
            return redirect(after)
    # The page asks for the models as it opens, so that a GET itself starts no program.
    listing = request.method == "GET" and not agent.models and agent.installed
    context = {"form": form, "agent": agent, "after": after, "listing": listing}
    return settings_page(request, "settings/profile_new.html", context, "form")


def edit_profile(request: Request, profile_id: str) -> HttpResponse:
    came_from = None
    if task_id := request.GET.get("task"):
        with suppress(NotFound):
            came_from = visible_task(request, task_id)

    def build(data: QueryDict | None) -> Context:
        profile = _find(profile_id)
        form = ProfileForm(data, profile, request.user)
        return {"form": form, "profile": profile, "agent": profile.agent, "came_from": came_from}

    if request.method == "POST":
        require_admin(request.user)
        if answer := _list_models(request, _find(profile_id).agent):
            return answer
    return saving_page(request, "settings/profile.html", build)


@require_POST
def duplicate_profile(request: Request, profile_id: str) -> HttpResponse:
    copy = services.duplicate_profile(request.user, _find(profile_id))
    messages.success(request, f"Made “{copy.name}”. You are now editing the copy.")
    return redirect("profile", copy.pk)


def delete_profile(request: Request, profile_id: str) -> HttpResponse:
    require_admin(request.user)
    profile = _find(profile_id)
    dependents = services.dependents(profile)
    return confirm(
        request,
        partial(services.delete_profile, request.user, profile, force=bool(dependents)),
        verb="Delete",
        name=profile.name,
        consequence="Past sessions keep their record of it. This cannot be undone.",
        back=reverse("profile", args=[profile.pk]),
        after=reverse("agents"),
        dependents=dependents,
    )


def _find(profile_id: str) -> AgentProfile:
    return records.find(AgentProfile.objects.live().select_related("agent"), profile_id)


def _list_models(request: Request, agent: Agent) -> HttpResponse | None:
    """Probe the agent on request. That is slow, so htmx then redraws the form with what was typed meanwhile."""
    if request.POST.get(REDRAW) != "list-models":
        return None
    probe_agent(agent)
    if not request.htmx:
        return None
    return announce_models(trigger_client_event(HttpResponse(status=204), "live", {"target": "#draft"}), agent)
