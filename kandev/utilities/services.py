"""Writes to utilities. They belong to the installation, so only admins make them."""

from typing import Any

from django.db import transaction

from kandev.accounts.models import User
from kandev.accounts.users import require_admin
from kandev.agents.models import AgentProfile
from kandev.core import records
from kandev.errors import Conflict, Invalid
from kandev.preferences.services import settings_of
from kandev.utilities import binding_rule
from kandev.utilities.builtins import BUILTINS
from kandev.utilities.models import BindingState, Utility


def ensure_builtins() -> None:
    for pk, builtin in BUILTINS.items():
        defaults = builtin._asdict() | {"builtin": True, "profile_binding_state": BindingState.INHERIT}
        Utility.objects.get_or_create(pk=pk, defaults=defaults)


def default_profile_of(user: User) -> AgentProfile | None:
    return settings_of(user).default_utility_agent_profile


def create_utility(user: User, *, agent_profile_id: str | None = None, **fields: Any) -> Utility:
    require_admin(user)
    return records.create(Utility(**fields, **_binding(agent_profile_id, builtin=False)))


@transaction.atomic
def update_utility(user: User, utility: Utility, **changes: Any) -> Utility:
    """Update a utility. Only passing `agent_profile_id` repairs an unconfigured binding."""
    require_admin(user)
    if "agent_profile_id" in changes:
        changes |= _binding(changes["agent_profile_id"], builtin=utility.builtin)
    return records.update(utility, **changes)


def reset_prompt(user: User, utility: Utility) -> Utility:
    if utility.pk not in BUILTINS:
        raise Conflict("Only a built-in utility has a prompt to go back to.", code="not_builtin")
    return update_utility(user, utility, prompt=BUILTINS[utility.pk].prompt)


def delete_utility(user: User, utility: Utility) -> None:
    require_admin(user)
    if utility.builtin:
        raise Conflict("A built-in utility cannot be deleted. Turn it off instead.", code="builtin")
    utility.delete()


def unbind(deleted: AgentProfile) -> None:
    """Mark a deleted profile's utilities as unconfigured. The id is kept, so that the page can name the profile."""
    for utility in Utility.objects.filter(agent_profile=deleted, profile_binding_state=BindingState.EXPLICIT):
        records.update(utility, profile_binding_state=BindingState.UNCONFIGURED.value)


def _binding(profile_id: str | None, *, builtin: bool) -> dict[str, Any]:
    binding = binding_rule.chosen(builtin=builtin, profile_id=profile_id)
    if binding is None:
        raise Invalid("A custom utility needs a profile of its own. Choose one.", field="agent_profile")
    return {"profile_binding_state": binding.state, "agent_profile_id": binding.profile_id}
