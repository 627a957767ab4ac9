"""Task Actions: what a task that an agent creates runs on, how far agents may go, and whether archiving asks first."""

from dataclasses import dataclass

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.http import HttpResponse, QueryDict
from django.utils.text import capfirst

from kandev.accounts.models import User
from kandev.agents.models import AgentProfile
from kandev.preferences.models import ProfileDefault, UserSettings, validate_budget
from kandev.preferences.services import settings_of, update_settings
from kandev.tasks.profile_choice import Preview, preview
from kandev.tasks.profile_rule import CHAINS, HOLDERS, Choice, obstacle
from kandev.web.http import Request
from kandev.web.settings.fallback import FallbackForm
from kandev.web.settings.saving import Context, DraftForm, saving_page

LINKS = {"current_task": "Current task", "workflow_step": "Step", "workflow": "Workflow", "workspace": "Workspace"}
FEW_PROFILES = 10  # up to here, their fields come with the page


def _label(name: str) -> str:
    return str(capfirst(UserSettings._meta.get_field(name).verbose_name))  # type: ignore[union-attr]


def _limit(name: str, help_text: str) -> forms.IntegerField:
    bounds = {
        type(validator): validator.limit_value
        for validator in UserSettings._meta.get_field(name).validators  # type: ignore[union-attr]
        if isinstance(validator, MinValueValidator | MaxValueValidator)
    }
    least, most = bounds[MinValueValidator], bounds[MaxValueValidator]
    message = f"Enter a whole number from {least} to {most:,}."
    return forms.IntegerField(
        label=_label(name),
        help_text=help_text,
        min_value=least,
        max_value=most,
        widget=forms.NumberInput({"inputmode": "numeric"}),
        error_messages=dict.fromkeys(["required", "invalid", "min_value", "max_value"], message),
    )


def _budget(name: str, help_text: str) -> forms.FloatField:
    return forms.FloatField(
        label=_label(name),
        help_text=help_text,
        required=False,
        validators=[validate_budget],
        widget=forms.NumberInput({"inputmode": "decimal", "placeholder": "None"}),
    )


class SettingsForm(DraftForm):
    mcp_task_agent_profile_default = forms.ChoiceField(
        label="Profile for tasks that agents create",
        choices=ProfileDefault.choices,
        widget=forms.RadioSelect,
        error_messages=dict.fromkeys(
            ["required", "invalid_choice"], "That is not one of the choices. Pick one of the two."
        ),
    )
    confirm_task_archive = forms.BooleanField(
        label="Confirm before archiving",
        required=False,
        help_text="Kandev asks before it archives a task for you. Turn this off to archive in one step.",
    )
    max_running_agents = _limit("max_running_agents", "Further tasks wait in a queue.")
    max_spawn_depth = _limit("max_spawn_depth", "Yours is level 0. Deeper ones are refused.")
    max_auto_started_tasks = _limit("max_auto_started_tasks", "Further tasks wait for your approval.")
    max_spawned_tasks = _limit("max_spawned_tasks", "Further tasks are refused.")
    task_budget_usd = _budget("task_budget_usd", "Counts its whole family.")
    daily_budget_usd = _budget("daily_budget_usd", "Counts all your agents.")

    def __init__(self, data: QueryDict | None, saved: UserSettings) -> None:
        super().__init__(data, initial=saved.as_dict())

    def apply(self, user: User) -> None:
        update_settings(user, **self.changes)


@dataclass(frozen=True)
class Outcome:
    """One workspace's line of the preview."""

    row: Preview

    @property
    def inherits(self) -> bool:
        return self.row.choice.source == "current_task"

    @property
    def choice(self) -> Choice:
        """What decides when no current task does."""
        return self.row.without_current_task

    @property
    def origin(self) -> str:
        if self.choice.source == "workspace" or not self.choice.winner:
            return "the workspace’s default"
        return f"set on {HOLDERS[self.choice.source].format(self.choice.winner.holder)}"

    @property
    def obstacle(self) -> str:
        if self.choice.winner:
            return obstacle(self.choice)
        return "The workspace has no default."


@dataclass(frozen=True)
class Option:
    value: str
    label: str
    chain: list[str]
    outcomes: list[Outcome]


def task_actions(request: Request) -> HttpResponse:
    user = request.user

    def build(data: QueryDict | None) -> Context:
        profiles = AgentProfile.objects.live().select_related("agent")
        return {
            "form": SettingsForm(data, settings_of(user)),
            "fallbacks": [FallbackForm(data, profile) for profile in profiles],
            "few_profiles": len(profiles) <= FEW_PROFILES,
            # The template calls this, so the preview is read once, and after any save.
            "options": lambda: [_option(user, policy) for policy in ProfileDefault],
        }

    return saving_page(request, "settings/task_actions.html", build)


def _option(user: User, policy: ProfileDefault) -> Option:
    chain = [LINKS[source] for source in CHAINS[policy]]
    return Option(policy.value, str(policy.label), chain, [Outcome(row) for row in preview(user, policy.value)])
