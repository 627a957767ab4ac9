"""The profile editor's fields."""

from collections.abc import Collection
from functools import cached_property
from typing import Any, ClassVar

from django import forms
from django.http import QueryDict

from kandev.accounts.models import User
from kandev.agents import services
from kandev.agents.launch.health import Status, agent_status
from kandev.agents.launch.preview import Preview, preview
from kandev.agents.models import AgentProfile
from kandev.executors.arguments import split_arguments
from kandev.web.rendering import EXACT_TEXT
from kandev.web.settings.fallback import LISTED_DEFAULT, FallbackFields, model_choices
from kandev.web.settings.saving import REDRAW
from kandev.web.settings.variables import VariableFields

DEFAULT_MODEL = "The agent’s default model"
OPTION = "option-"


class ProfileFields(FallbackFields, VariableFields):
    without: ClassVar[Collection[str]] = ("config_options",)  # a field for each option
    widgets = FallbackFields.widgets | {
        "name": forms.TextInput({"placeholder": "Such as Quick fixes or Deep work", "autocomplete": "off"}),
        "enabled": forms.CheckboxInput({"role": "switch", "data-redraw": True}),
        "auto_approve": forms.CheckboxInput({"role": "switch"}),
        "cli_flags": forms.TextInput(EXACT_TEXT | {"data-redraw": True}),
        "command_prefix": forms.TextInput(EXACT_TEXT | {"data-redraw": True}),
    }

    def __init__(self, data: QueryDict | None, profile: AgentProfile, user: User) -> None:
        super().__init__(data, profile, user)
        self.offer_variables(profile.env_vars if user.is_staff else [])
        self._offer_options()
        # The button that redraws with the value `model` swaps the list for a text box, and back.
        self.typing = ("typing" in self.submitted) != (self.submitted.get(REDRAW) == "model")
        # Any model or mode is accepted: the agent's lists are only a hint, and the live session decides.
        self._offer_models(self.fields["model"])
        self._offer_modes(self.fields["mode"])

    @property
    def model_gone(self) -> bool:
        return self.agent.seems_gone(self["model"].value() or "")

    @property
    def freer_mode(self) -> bool:
        entry = self.agent.entry
        return bool(entry and entry.freedom(self["mode"].value() or "") > entry.freedom(""))

    @property
    def agent_status(self) -> Status:
        return agent_status(self.agent)

    @property
    def options(self) -> list[forms.BoundField]:
        return [field for field in self if field.name.startswith(OPTION)]

    @property
    def uses_advanced(self) -> bool:
        """Whether to open the advanced section: a field in it has a value or an error."""
        fields = [*self.options, *(field for field in self if field.name in ("cli_flags", "command_prefix"))]
        return bool(self.rows or self["env_vars"].errors) or any(field.value() for field in fields)

    @property
    def preview(self) -> Preview:
        draft = {name: self[name].value() or "" for name in ("model", "mode", "cli_flags", "command_prefix")}
        try:
            split_arguments(draft["command_prefix"])
            flags = split_arguments(draft.pop("cli_flags"))
        except ValueError:
            return Preview(problem="The flags or the prefix cannot be split into arguments. Check their quotes.")
        plain = [{"key": row.key, "value": row.value} for row in self.rows if not row.secret]
        return preview(AgentProfile(agent=self.agent, cli_flags=flags, env_vars=plain, **draft))

    def as_fields(self, values: dict[str, Any]) -> dict[str, Any]:
        """Cleaned values as the profile holds them, with the options in one field."""
        fields = {name: value for name, value in values.items() if not name.startswith(OPTION)}
        if chosen := {name.removeprefix(OPTION): values[name] for name in values if name not in fields}:
            options = self.profile.config_options | chosen
            fields["config_options"] = {option: value for option, value in options.items() if value}
        return fields

    def _offer_options(self) -> None:
        offered = {option["id"]: option for option in self.agent.options if option["choices"]}
        self.initial = {**self.initial, **{OPTION + key: value for key, value in self.profile.config_options.items()}}
        for key in offered | self.profile.config_options:
            option = offered.get(key, {})
            choices = {choice["id"]: choice["name"] or choice["id"] for choice in option.get("choices", [])}
            mark = " (unavailable)" if self.agent.probed_at else ""
            kept = {value: value + mark for value in self._kept(OPTION + key)}
            self.fields[OPTION + key] = forms.CharField(
                label=option.get("name") or key,
                required=False,
                help_text=option.get("description", ""),
                widget=forms.Select(choices=[("", "The agent’s default"), *(kept | choices).items()]),
            )

    def _kept(self, name: str) -> list[str]:
        return [value for value in (self.initial.get(name), self.submitted.get(name)) if value]

    def _offer_models(self, field: forms.Field) -> None:
        if self.agent.models and not self.typing:
            kept = self._kept("model")
            choices = model_choices(self.agent, DEFAULT_MODEL, *kept)
            choices = [(model, label) for model, label in choices if model != LISTED_DEFAULT or model in kept]
            field.widget = forms.Select({"data-redraw": True}, choices)
            field.help_text = ""
        else:
            field.widget = forms.TextInput(EXACT_TEXT | {"placeholder": DEFAULT_MODEL})

    def _offer_modes(self, field: forms.Field) -> None:
        entry = self.agent.entry
        offered = {mode["id"]: mode["name"] or mode["id"] for mode in self.agent.modes}
        if not offered and entry:
            offered = {mode: mode for mode in entry.modes}
        default = "Default: ask first" if entry else "The agent’s default mode"
        if offered:
            gone = {mode: f"{mode} (unavailable)" for mode in self._kept("mode")}
            field.widget = forms.Select({"data-redraw": True}, [("", default), *(gone | offered).items()])
        else:
            field.widget = forms.TextInput(EXACT_TEXT | {"placeholder": default})


class NewProfileForm(ProfileFields):
    without = (*ProfileFields.without, "enabled")
    # Nothing is saved yet, so there is nothing to compare a draft with.
    bound_field_class = forms.BoundField  # type: ignore[assignment]


class ProfileForm(ProfileFields):
    def __init__(self, data: QueryDict | None, profile: AgentProfile, user: User) -> None:
        super().__init__(data, profile, user)
        # The page sends this once it has listed the dependents.
        self.forced = "force" in self.submitted

    @cached_property
    def affected_dependents(self) -> list[services.Dependent]:
        """The records that would have no usable profile if this draft were saved."""
        return services.dependents(self.profile) if self.profile.enabled and not self["enabled"].value() else []

    def clean(self) -> None:
        if self.saving and self.affected_dependents and not self.forced:
            self.add_error("enabled", "This profile is in use. Save again to disable it anyway.")

    def apply(self, user: User) -> None:
        services.update_profile(user, self.profile, force=self.forced, **self.as_fields(self.changes))
