"""How pickers name a profile."""

from typing import Any

from django.forms import BaseForm

from kandev.profiles.models import AgentProfile


def profile_label(profile: AgentProfile) -> str:
    label = f"{profile.name} · {profile.model or 'default model'}"
    if profile.problem:
        return f"{label} ({profile.problem})"
    return f"{label} (scripted)" if profile.agent.scripted else label


def profile_choices(empty: str, keep: AgentProfile | None = None) -> list[tuple[str, str]]:
    """The profiles that can run, and the one to `keep` selected even if it cannot."""
    profiles = list(AgentProfile.objects.usable().select_related("agent"))
    if keep and keep not in profiles:
        profiles.append(keep)
    return [("", empty), *((profile.pk, profile_label(profile)) for profile in profiles)]


def offer(form: BaseForm, name: str, choices: list[tuple[str, str]]) -> None:
    field: Any = form.fields[name]
    field.choices = choices
