"""Task Actions: what a task that an agent creates runs on, how far agents may go, and whether archiving asks first."""

from dataclasses import dataclass

from django import forms
from django.http import HttpResponse, QueryDict

from kandev.accounts.models import User
from kandev.agents.models import AgentProfile
from kandev.core.numbers import NumberBox
from kandev.preferences.models import ProfileDefault, UserSettings
from kandev.preferences.services import settings_of, update_settings
from kandev.tasks.profile_choice import Preview, preview
from kandev.tasks.profile_rule import CHAINS, HOLDERS, Choice, obstacle
from kandev.web.http import Request
from kandev.web.settings.fallback import FallbackForm
from kandev.web.settings.model_forms import RecordForm
from kandev.web.settings.saving import Context, saving_page

LINKS = {"current_task": "Current task", "workflow_step": "Step", "workflow": "Workflow", "workspace": "Workspace"}
FEW_PROFILES = 10  # up to here, their fields come with the page
BUDGET_BOX = NumberBox({"inputmode": "decimal", "placeholder": "None"})


class SettingsForm(RecordForm):
    model = UserSettings
    without = ("default_utility_agent_profile", "agents_paused")  # on Utility agents, and in the inbox
    widgets = {
        "mcp_task_agent_profile_default": forms.RadioSelect(),
        "task_budget_usd": BUDGET_BOX,
        "daily_budget_usd": BUDGET_BOX,
    }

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
        """The choice that applies when there is no current task."""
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
            "form": SettingsForm(data, settings_of(user), user),
            "fallbacks": [FallbackForm(data, profile, user) for profile in profiles],
            "few_profiles": len(profiles) <= FEW_PROFILES,
            # The template calls this, so the preview is read once, and after any save.
            "options": lambda: [_option(user, policy) for policy in ProfileDefault],
        }

    return saving_page(request, "settings/task_actions.html", build)


def _option(user: User, policy: ProfileDefault) -> Option:
    chain = [LINKS[source] for source in CHAINS[policy]]
    return Option(policy.value, str(policy.label), chain, [Outcome(row) for row in preview(user, policy.value)])
