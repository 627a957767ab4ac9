"""The forms of the utility pages."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.text import capfirst

from kandev.accounts.models import User
from kandev.agents.launch.health import agent_obstacle
from kandev.agents.models import AgentProfile
from kandev.preferences.models import UserSettings
from kandev.preferences.services import settings_of, update_settings
from kandev.utilities import binding_rule
from kandev.utilities.models import BindingState, Utility
from kandev.utilities.prompts import PLACEHOLDER, VARIABLES, validate_prompt
from kandev.utilities.services import update_utility
from kandev.web.board.new_task import PromptField
from kandev.web.choices import Profiles, offer, profile_choices, profile_label
from kandev.web.settings.saving import DraftForm

# A callable, since the default's own form is merged with the saved value only by the time a row is rendered.
Default = Callable[[], AgentProfile | None]

# The picker's value for an unconfigured row. Left selected it is no change, so a save does not repair the row.
UNAVAILABLE = "unavailable"

SAMPLES = {
    "git_diff": "--- a/cart.py\n+++ b/cart.py\n@@ -1,2 +1,2 @@\n-def total(prices):\n-    return sum(prices)\n"
    "+def total(prices, discount=0):\n+    return sum(prices) - discount",
    "commit_log": "Take a discount off the total",
    "changed_files": "cart.py",
    "diff_summary": "1 file changed, 2 insertions(+), 2 deletions(-)",
    "branch_name": "add-discounts",
    "base_branch": "main",
    "task_title": "Add discounts",
    "task_description": "Let the cart take a discount off its total.",
    "session_id": "sample-session",
    "workspace_path": "/srv/shop",
    "user_prompt": "add discounts to the cart, total should never be negative",
    "conversation_history": "The user:\nAdd discounts to the cart.\n\n"
    "The agent:\ntotal() now takes a discount. I have not run the tests.",
}


def _picker(label: str, help_text: str = "") -> forms.ChoiceField:
    return forms.ChoiceField(
        label=label, help_text=help_text, required=False, widget=forms.Select({"data-redraw": True})
    )


def _options(profiles: Profiles, *keep: str | None) -> list[tuple[str, str]]:
    """The profiles that can run, and those to `keep` selected although they cannot."""
    return [(pk, profile_label(profile)) for pk, profile in profiles.items() if not profile.problem or pk in keep]


DEFAULT: Any = UserSettings._meta.get_field("default_utility_agent_profile")


class DefaultForm(DraftForm):
    default_utility_agent_profile_id = _picker(capfirst(DEFAULT.verbose_name), DEFAULT.help_text)

    def __init__(self, data: QueryDict | None, user: User, profiles: Profiles) -> None:
        name, saved = "default_utility_agent_profile_id", settings_of(user).default_utility_agent_profile_id
        super().__init__(data, initial={name: saved or ""})
        self.profiles = profiles
        offer(self, name, [("", "None chosen"), *_options(profiles, saved, self.submitted.get(name))])

    def selected(self) -> AgentProfile | None:
        return self.profiles.get(self["default_utility_agent_profile_id"].value())

    def apply(self, user: User) -> None:
        update_settings(user, default_utility_agent_profile_id=self.changes["default_utility_agent_profile_id"] or None)


class BindingForm(DraftForm):
    """Which profile one utility runs with: a row of the list, and a part of the utility's page."""

    agent_profile_id = _picker("Profile")

    def __init__(
        self, data: QueryDict | None, utility: Utility, user: User, profiles: Profiles, default: Default
    ) -> None:
        unconfigured = utility.profile_binding_state == BindingState.UNCONFIGURED
        saved = UNAVAILABLE if unconfigured else utility.agent_profile_id or ""
        super().__init__(data, prefix=utility.pk, initial={"agent_profile_id": saved})
        self.utility, self.profiles, self.default = utility, profiles, default
        was = f" (was {utility.agent_profile.name})" if utility.agent_profile else ""
        choices = [(UNAVAILABLE, f"Unavailable{was}")] if unconfigured else []
        choices += [("", "Use the default")] if utility.builtin else []
        drafted = self.submitted.get(self.add_prefix("agent_profile_id"))
        offer(self, "agent_profile_id", [*choices, *_options(profiles, saved, drafted)])
        self.fields["agent_profile_id"].label = f"Profile for {utility.name}"
        self.fields["agent_profile_id"].disabled = not user.is_staff

    @cached_property
    def selected(self) -> Utility:
        """The utility as it would be once this form is saved."""
        picked = self["agent_profile_id"].value()
        binding = binding_rule.chosen(builtin=self.utility.builtin, profile_id=picked)
        if picked == UNAVAILABLE or binding is None:
            return self.utility
        return Utility(profile_binding_state=binding.state, agent_profile=self.profiles.get(picked))

    @cached_property
    def resolution(self) -> binding_rule.Resolution:
        return self.selected.resolve(self.default())

    @property
    def obstacle(self) -> str:
        """Why the utility cannot run, without directions to the settings page, which is the one that shows this."""
        profile = self.profiles.get(self.resolution.profile_id or "")
        if profile and (status := agent_obstacle(profile)):
            return f"{profile.agent.name}: {status.label.lower()}. See Agents and profiles."
        return self.resolution.obstacle.replace(f" {binding_rule.WHERE}", "")

    @property
    def inherits(self) -> bool:
        return self.selected.profile_binding_state == BindingState.INHERIT

    @property
    def unavailable(self) -> bool:
        return self.selected.profile_binding_state == BindingState.UNCONFIGURED

    def apply(self, user: User) -> None:
        update_utility(user, self.utility, **self.changes)


class WordingFields(forms.Form):
    name = forms.CharField(max_length=200, error_messages={"required": "Give the utility a name."})
    description = forms.CharField(max_length=1000, required=False)
    prompt = PromptField(
        validators=[validate_prompt],
        error_messages={"required": "Write what the agent is to do."},
        widget=forms.Textarea({"rows": 12, "class": "code", "spellcheck": "false"}),
    )

    variables = [("{{" + name + "}}", about) for name, (_, about) in VARIABLES.items()]


class UtilityForm(DraftForm, WordingFields):
    enabled = forms.BooleanField(
        required=False,
        help_text="Turned off, it refuses every call, and keeps its prompt and its profile.",
        widget=forms.CheckboxInput({"role": "switch"}),
    )

    def __init__(self, data: QueryDict | None, utility: Utility, user: User) -> None:
        super().__init__(data, initial={name: getattr(utility, name) for name in self.base_fields})
        self.utility = utility
        for field in self.fields.values():
            field.disabled = not user.is_staff

    def apply(self, user: User) -> None:
        update_utility(user, self.utility, **self.changes)


class NewUtilityForm(WordingFields):
    agent_profile = forms.ChoiceField(
        label="Profile", error_messages={"required": "A custom utility needs a profile of its own. Choose one."}
    )

    def __init__(self, data: QueryDict | None) -> None:
        super().__init__(data)
        offer(self, "agent_profile", profile_choices("Choose a profile"))


class TrialForm(forms.Form):
    """A field for each variable that the saved prompt uses."""

    def __init__(self, data: QueryDict | None, utility: Utility) -> None:
        super().__init__(data, prefix="try")
        for name in filter(VARIABLES.__contains__, PLACEHOLDER.findall(utility.prompt)):
            key, about = VARIABLES[name]
            widget = forms.Textarea({"rows": max(2, SAMPLES[key].count("\n") + 1), "class": "code"})
            self.fields[key] = PromptField(label=about, required=False, initial=SAMPLES[key], widget=widget)
