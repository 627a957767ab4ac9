"""A reference to a profile, as settings, workspaces, workflows and steps hold one."""

from typing import Any

from django.core.exceptions import ValidationError
from django.db import models

from kandev.agents.models import AgentProfile


def validate_choosable(value: AgentProfile | str) -> None:
    """Refuse a deleted profile as a new choice. Existing references to it stay."""
    profile = value if isinstance(value, AgentProfile) else AgentProfile.objects.get(pk=value)
    if profile.deleted_at:
        raise ValidationError(f"The profile “{profile.name}” is deleted. Choose another.")


def profile_reference(**options: Any) -> "models.ForeignKey[AgentProfile | None]":
    return models.ForeignKey(
        AgentProfile,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        validators=[validate_choosable],
        error_messages={"invalid": "There is no profile with the id %(value)r."},
        **options,
    )
