"""The list of utility agents, and the page of each."""

from functools import partial

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from kandev.accounts.users import require_admin
from kandev.core.records import find
from kandev.errors import Invalid
from kandev.utilities import services
from kandev.utilities.calls import call_utility
from kandev.utilities.models import Utility
from kandev.web.choices import all_profiles
from kandev.web.http import Request, back, done, refusals_on
from kandev.web.settings.confirming import confirm
from kandev.web.settings.index import settings_page
from kandev.web.settings.saving import Context, saving_page
from kandev.web.settings.utility_forms import BindingForm, DefaultForm, NewUtilityForm, TrialForm, UtilityForm

CALLS_PER_PAGE = 10


def utilities(request: Request) -> HttpResponse:
    def build(data: QueryDict | None) -> Context:
        profiles = all_profiles()
        form = DefaultForm(data, request.user, profiles)
        listed = Utility.objects.select_related("agent_profile")
        return {
            "form": form,
            "rows": [BindingForm(data, utility, request.user, profiles, form.selected) for utility in listed],
            "no_profiles": all(profile.problem for profile in profiles.values()),
        }

    return saving_page(request, "settings/utilities.html", build)


def new_utility(request: Request) -> HttpResponse:
    require_admin(request.user)
    form = NewUtilityForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        fields = dict(form.cleaned_data)
        with refusals_on(form):
            made = services.create_utility(request.user, agent_profile_id=fields.pop("agent_profile"), **fields)
            messages.success(request, f"Created “{made.name}”. Try it below.")
            return redirect("utility", made.pk)
    return settings_page(request, "settings/utility_new.html", {"form": form})


def edit_utility(request: Request, utility_id: str) -> HttpResponse:
    def build(data: QueryDict | None) -> Context:
        utility, user = _utility(utility_id), request.user
        return {
            "form": UtilityForm(data, utility, user),
            "row": BindingForm(data, utility, user, all_profiles(), partial(services.default_profile_of, user)),
            **_activity(request, utility),
        }

    return saving_page(request, "settings/utility.html", build)


def activity(request: Request, utility_id: str) -> HttpResponse:
    """The parts of a utility's page that are outside its form."""
    return render(request, "settings/utility_activity.html", _activity(request, _utility(utility_id)))


@require_POST
def try_utility(request: Request, utility_id: str) -> HttpResponse:
    form = TrialForm(request.POST, _utility(utility_id))
    if not form.is_valid():
        raise Invalid(" ".join(f"{field.label}: {error}" for field in form for error in field.errors))
    call = call_utility(request.user, utility_id, form.cleaned_data)
    if not request.htmx:
        return redirect(reverse("utility", args=[utility_id], fragment="history"))
    return render(request, "utility_call.html#answer", {"call": call})


@require_POST
def use_default(request: Request, utility_id: str) -> HttpResponse:
    services.update_utility(request.user, _utility(utility_id), agent_profile_id=None)
    return done(request, back(request, reverse("utilities")))


def reset_prompt(request: Request, utility_id: str) -> HttpResponse:
    require_admin(request.user)
    utility = _utility(utility_id)
    return confirm(
        request,
        partial(services.reset_prompt, request.user, utility),
        verb="Restore",
        name=utility.name,
        consequence="The prompt that came with Kandev replaces yours. The name and the profile stay.",
        back=reverse("utility", args=[utility.pk]),
    )


def delete_utility(request: Request, utility_id: str) -> HttpResponse:
    require_admin(request.user)
    utility = _utility(utility_id)
    return confirm(
        request,
        partial(services.delete_utility, request.user, utility),
        verb="Delete",
        name=utility.name,
        consequence="Its prompt is lost. The records of its calls stay in the admin.",
        back=reverse("utility", args=[utility.pk]),
        after=reverse("utilities"),
    )


def _activity(request: Request, utility: Utility) -> Context:
    calls = Paginator(utility.calls.visible_to(request.user).select_related("user"), CALLS_PER_PAGE)
    return {"utility": utility, "trial": TrialForm(None, utility), "calls": calls.get_page(request.GET.get("page"))}


def _utility(utility_id: str) -> Utility:
    return find(Utility.objects.select_related("agent_profile"), utility_id)
