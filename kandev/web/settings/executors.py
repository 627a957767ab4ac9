"""Executor profiles: where an agent runs, with which prepare script and variables."""

from typing import Any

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
from kandev.web.settings.saving import REDRAW, Context, saving_page
from kandev.web.settings.variables import VariableFields


class ExecutorFields(VariableFields):
    name = forms.CharField(max_length=200)
    prepare_script = forms.CharField(
        required=False,
        strip=False,
        help_text="A shell script that runs in the task’s folder before its first agent starts.",
        widget=forms.Textarea(EXACT_TEXT | {"rows": 5, "placeholder": "npm ci"}),
    )

    def __init__(self, data: QueryDict | None, profile: ExecutorProfile) -> None:
        super().__init__(data, initial={"name": profile.name, "prepare_script": profile.prepare_script})
        self.profile = profile
        self.offer_variables(profile.env_vars)

    def clean_prepare_script(self) -> Any:
        return self.cleaned_data["prepare_script"].replace("\r\n", "\n")


class NewExecutorForm(ExecutorFields):
    bound_field_class = forms.BoundField  # type: ignore[assignment]


class ExecutorForm(ExecutorFields):
    def apply(self, user: User) -> None:
        services.update_executor_profile(user, self.profile, **self.changes)


def executors(request: Request) -> HttpResponse:
    listed = [
        (executor, [(profile, secret_flaws(profile.env_vars)) for profile in executor.profiles.all()])
        for executor in Executor.objects.prefetch_related("profiles")
    ]
    return settings_page(request, "settings/executors.html", {"executors": listed})


def new_executor_profile(request: Request, executor_id: str) -> HttpResponse:
    require_admin(request.user)
    executor = records.find(Executor.objects.all(), executor_id)
    form = NewExecutorForm(request.POST if request.method == "POST" else None, ExecutorProfile())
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
        return {"form": ExecutorForm(data, profile), "executor": profile.executor}

    require_admin(request.user)
    return saving_page(request, "settings/executor.html", build)
