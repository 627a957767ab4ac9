"""The team: its people, their workspaces, and invitations."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.urls import reverse
from django.views.decorators.cache import never_cache

from kandev.accounts.models import User
from kandev.accounts.users import require_admin
from kandev.core.records import find
from kandev.projects.models import Workspace
from kandev.tasks import team
from kandev.web.choices import NO_LONGER_OFFERED
from kandev.web.http import Request, outside_url, refusals_on
from kandev.web.settings.confirming import confirm
from kandev.web.settings.index import settings_page
from kandev.web.settings.saving import DraftForm, saving_page


class AccessFields(forms.Form):
    workspaces = forms.ModelMultipleChoiceField(
        Workspace.objects.all(), required=False, widget=forms.CheckboxSelectMultiple, error_messages=NO_LONGER_OFFERED
    )
    is_admin = forms.BooleanField(
        label="Is an admin",
        required=False,
        help_text="Manages people, agents, profiles and executors, and sees every workspace.",
    )


class InvitationForm(AccessFields):
    name = forms.CharField(label="Who is it for?", max_length=100)
    field_order = ["name"]


class PersonForm(DraftForm, AccessFields):
    is_active = forms.BooleanField(
        label="Can sign in",
        required=False,
        help_text="Off signs them out, revokes their tokens and stops their agents. Their tasks and records stay.",
    )

    def __init__(self, data: Any, person: User) -> None:
        saved = {
            "workspaces": list(person.workspaces.all()),
            "is_admin": person.is_staff,
            "is_active": person.is_active,
        }
        super().__init__(data, initial=saved)
        self.person = person

    def apply(self, user: User) -> None:
        team.change_user(user, self.person, **self.changes)


@never_cache
def people(request: Request) -> HttpResponse:
    require_admin(request.user)
    form, context = InvitationForm(request.POST if request.method == "POST" else None), {}
    if form.is_valid():
        with refusals_on(form):
            invited, path = team.invite(request.user, **form.cleaned_data)
            form, context = (
                InvitationForm(),
                {"invited": invited, "link": (outside_url(request) or request.build_absolute_uri("/")[:-1]) + path},
            )
    everyone = User.objects.prefetch_related("workspaces").order_by("-is_active", "username")
    return settings_page(
        request,
        "settings/team.html",
        context | {"form": form, "people": everyone, "invitations": team.open_invitations()},
    )


def person(request: Request, user_id: int) -> HttpResponse:
    require_admin(request.user)
    return saving_page(
        request, "settings/person.html", lambda data: {"form": PersonForm(data, find(User.objects.all(), user_id))}
    )


def withdraw(request: Request, invitation_id: str) -> HttpResponse:
    require_admin(request.user)
    invitation = find(team.open_invitations(), invitation_id)
    return confirm(
        request,
        invitation.delete,
        verb="Revoke",
        name=invitation.name,
        consequence="The invitation's link stops working.",
        back=reverse("team"),
    )
