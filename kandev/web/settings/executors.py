"""Executor profiles: where an agent runs, with which prepare script and variables."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect

from kandev.accounts.models import User
from kandev.accounts.users import require_admin
from kandev.agents import services
from kandev.agents.launch.health import secret_flaws
from kandev.agents.models import Executor, ExecutorProfile
from kandev.core import records
from kandev.web.http import Request, refusals_on
from kandev.web.rendering import EXACT_TEXT
from kandev.web.settings.index import settings_page
from kandev.web.settings.model_forms import RecordForm
from kandev.web.settings.saving import REDRAW, Context, saving_page
from kandev.web.settings.variables import VariableFields


class ExecutorFields(RecordForm, VariableFields):
    model = ExecutorProfile
    widgets = {"prepare_script": forms.Textarea(EXACT_TEXT | {"rows": 5, "placeholder": "npm ci"})}

    def __init__(self, data: QueryDict | None, profile: ExecutorProfile, user: User) -> None:
        super().__init__(data, profile, user)
        self.offer_variables(profile.env_vars)


class NewExecutorForm(ExecutorFields):
    bound_field_class = forms.BoundField  # type: ignore[assignment]


class ExecutorForm(ExecutorFields):
    def apply(self, user: User) -> None:
        services.update_executor_profile(user, self.record, **self.changes)


def executors(request: Request) -> HttpResponse:
    listed = [
        (executor, [(profile, secret_flaws(profile.env_vars)) for profile in executor.profiles.all()])
        for executor in Executor.objects.prefetch_related("profiles")
    ]
    return settings_page(request, "settings/executors.html", {"executors": listed})


def new_executor_profile(request: Request, executor_id: str) -> HttpResponse:
    require_admin(request.user)
    executor = records.find(Executor.objects.all(), executor_id)
    form = NewExecutorForm(request.POST if request.method == "POST" else None, ExecutorProfile(), request.user)
    if REDRAW in request.POST:
        form.errors.clear()
    elif form.is_valid():
        with refusals_on(form):
            profile = services.create_executor_profile(request.user, executor, **form.cleaned_data)
            messages.success(request, f"Added the executor profile “{profile.name}”.")
            return redirect("executors")
    return settings_page(request, "settings/executor_new.html", {"form": form, "executor": executor})


def edit_executor_profile(request: Request, profile_id: str) -> HttpResponse:
    def build(data: QueryDict | None) -> Context:
        profile = records.find(ExecutorProfile.objects.select_related("executor"), profile_id)
        return {"form": ExecutorForm(data, profile, request.user), "executor": profile.executor}

    require_admin(request.user)
    return saving_page(request, "settings/executor.html", build)
