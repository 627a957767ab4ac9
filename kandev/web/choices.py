"""How pickers name a profile."""

from collections.abc import Mapping
from typing import Any

from django.forms import BaseForm

from kandev.agents.launch.health import agent_obstacle, model_flaw
from kandev.agents.models import AgentProfile

Profiles = Mapping[str, AgentProfile]

# A choice field's `error_messages`. Django's own quotes the id.
NO_LONGER_OFFERED = {"invalid_choice": "That choice is no longer available. Choose another."}


def all_profiles() -> Profiles:
    """Return all profiles by id, including deleted ones, so that a page reads them once for all its pickers."""
    return AgentProfile.objects.select_related("agent").in_bulk()


def profile_label(profile: AgentProfile) -> str:
    mark = _mark(profile)
    return f"{profile.label} ({mark})" if mark else profile.label


def _mark(profile: AgentProfile) -> str:
    """Return the most important note about the profile, or ""."""
    if profile.problem:
        return profile.problem
    if status := agent_obstacle(profile):
        return f"agent {status.label.lower()}"
    if flaw := model_flaw(profile):
        return flaw.label
    return "scripted" if profile.agent.scripted else ""


def profile_choices(empty: str, keep: AgentProfile | None = None) -> list[tuple[str, str]]:
    """The profiles that can run, and the one to `keep` selected even if it cannot."""
    profiles = list(AgentProfile.objects.usable().select_related("agent"))
    if keep and keep not in profiles:
        profiles.append(keep)
    return [("", empty), *((profile.pk, profile_label(profile)) for profile in profiles)]


def offer(form: BaseForm, name: str, choices: list[tuple[str, str]]) -> None:
    field: Any = form.fields[name]
    field.choices = choices
    field.error_messages = field.error_messages | NO_LONGER_OFFERED
