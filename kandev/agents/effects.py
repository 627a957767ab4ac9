"""What a profile's fields decide: whether a change needs a new session, and whether it can give more rights.

A field counts for both unless it is listed here, so one that is added and forgotten errs on the safe side.
"""

import hashlib
import json
from typing import Any

from django.db.models import Field
from django.utils.crypto import salted_hmac

from kandev.agents import env_vars
from kandev.agents.models import AgentProfile, ExecutorProfile
from kandev.errors import Conflict

Profile = AgentProfile | ExecutorProfile

# The agent's process never sees these.
NO_EFFECT = {"id", "created_at", "deleted_at", "name", "enabled", "prepare_script"}
# A session has one agent and a task has one executor. The limits rank these two, the mode and auto-approve.
OWNERS = {"agent", "executor"}
RANKED = {"mode", "auto_approve"}
# These choose how well the agent works, not what it may do.
NO_RIGHTS = {"model", "fallback_model", "auto_fallback", "config_options"}


def launch_digest(profile: AgentProfile, executor_profile: ExecutorProfile | None) -> str:
    """Return a digest that changes when a running agent would no longer match its profiles."""
    values = [
        {field.name: value for field, value in _values(one, NO_EFFECT | OWNERS)} for one in (profile, executor_profile)
    ]
    return hashlib.sha256(json.dumps([profile.agent.command, *values], sort_keys=True).encode()).hexdigest()


def unranked_rights(profile: Profile | None) -> dict[str, str]:
    """A digest of each field in which any difference counts as more rights, such as flags, by the field's label."""
    return {
        str(field.verbose_name): _digest(_revealed(value) if field.name == "env_vars" else value)
        for field, value in _values(profile, NO_EFFECT | OWNERS | RANKED | NO_RIGHTS)
    }


def _values(profile: Profile | None, left_out: set[str]) -> list[tuple[Field, Any]]:
    """Return the profile's fields and values. Defaults are skipped, so that adding a field changes no digest."""
    fields = [field for field in profile._meta.concrete_fields if field.name not in left_out] if profile else []
    return [(field, value) for field in fields if (value := getattr(profile, field.attname)) != field.get_default()]


def _revealed(stored: env_vars.Stored) -> object:
    """Decrypt the variables if possible, since the same secret is encrypted differently each time."""
    try:
        return env_vars.reveal(stored)
    except Conflict:
        return stored


def _digest(value: object) -> str:
    return salted_hmac(__name__, json.dumps(value, sort_keys=True), algorithm="sha256").hexdigest()[:32]
