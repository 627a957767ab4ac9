"""The fields for what a profile does when its model is unavailable, on Task Actions and in the profile editor.

The template has `{% include "settings/fallback.html#head" %}` in its head, and
`{% include "settings/fallback.html#fields" with form=form %}` in its form. `form.fallback_summary` is the one line.
"""

from dataclasses import dataclass

from django import forms
from django.http import QueryDict

from kandev.accounts.models import User
from kandev.agents.models import Agent, AgentProfile
from kandev.agents.services import update_profile
from kandev.web.settings.model_forms import RecordForm

# Claude Code lists its own default as a model with this id.
LISTED_DEFAULT = "default"


@dataclass(frozen=True)
class Summary:
    mode: str
    effect: str
    gone: bool = False


def summarise(agent: Agent, fallback_model: str, auto_fallback: bool) -> Summary:
    if auto_fallback:
        return Summary("Automatic", "the agent picks a model")
    if fallback_model:
        return Summary("Fallback", fallback_model, agent.seems_gone(fallback_model))
    return Summary("Strict", "never switches models")


def model_choices(agent: Agent, empty: str, *keep: str) -> list[tuple[str, str]]:
    """The models that the agent last listed, and those to `keep` selectable although it did not."""
    labels = {model["id"]: _model_label(model["id"], model.get("name", "")) for model in agent.models}
    gone = {model: f"{model} (unavailable)" for model in keep if agent.seems_gone(model)}
    return [("", empty), *(gone | labels).items()]


def _model_label(model: str, name: str) -> str:
    if name in ("", model):
        return model
    return name if model == LISTED_DEFAULT else f"{name} ({model})"


class FallbackFields(RecordForm):
    model = AgentProfile
    widgets = {
        "auto_fallback": forms.CheckboxInput({"role": "switch", "data-redraw": True, "data-auto-fallback": True})
    }

    def __init__(self, data: QueryDict | None, profile: AgentProfile, user: User, *, prefix: str | None = None) -> None:
        super().__init__(data, profile, user, prefix=prefix)
        self.profile, self.agent = profile, profile.agent
        # Any id is accepted: the agent's list is only a hint, and the live session decides.
        picker = self.fields["fallback_model"]
        attrs = {"data-redraw": True, "data-fallback-model": True, "data-keep": "disabled"}
        if self.agent.models:
            keep = profile.fallback_model, self.submitted.get(self.add_prefix("fallback_model"), "")
            picker.widget = forms.Select(attrs, model_choices(self.agent, "None", *keep))
        else:
            picker.widget = forms.TextInput(attrs | {"placeholder": "None", "spellcheck": "false"})
            picker.help_text = f"A model’s exact id. {picker.help_text}"

    @property
    def fallback_summary(self) -> Summary:
        return summarise(self.agent, self["fallback_model"].value() or "", bool(self["auto_fallback"].value()))


class FallbackForm(FallbackFields):
    """One profile's row on Task Actions."""

    only = ("fallback_model", "auto_fallback")

    def __init__(self, data: QueryDict | None, profile: AgentProfile, user: User) -> None:
        super().__init__(data, profile, user, prefix=f"profile-{profile.pk}")

    @property
    def model_gone(self) -> bool:
        return self.agent.seems_gone(self.profile.model)

    def apply(self, user: User) -> None:
        update_profile(user, self.profile, **self.changes)
