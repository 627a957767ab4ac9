"""Formats values for the history page, with names instead of ids."""

import shlex
from collections.abc import Iterator
from typing import Any

from django.utils.text import capfirst

from kandev.agents.env_vars import Stored
from kandev.agents.models import AgentProfile
from kandev.history.subjects import BINDING, ORDER
from kandev.projects.models import WorkflowStep
from kandev.utilities.models import BindingState

LABELS = {BINDING: "Profile", ORDER: "Order of steps"}
EMPTY = {"model": "The agent's default", "task_budget_usd": "No limit", "daily_budget_usd": "No limit"}
EVENTS = {
    "on_enter": "When a task arrives",
    "on_turn_start": "When you send a message",
    "on_turn_complete": "When the agent's turn ends",
    "on_exit": "When the task leaves",
}
ACTIONS = {
    "auto_start_agent": "start the agent",
    "reset_agent_context": "give the agent a fresh context",
    "enable_plan_mode": "turn plan mode on",
    "disable_plan_mode": "turn plan mode off",
    "move_to_next": "move to the next step",
    "move_to_previous": "move to the previous step",
}


def label(record: Any, field: str) -> str:
    return LABELS.get(field) or str(capfirst(record._meta.get_field(field).verbose_name))


def words(record: Any, field: str, value: Any) -> str:
    if field == BINDING:
        return _binding(*value)
    if field == ORDER:
        names = dict(record.steps.values_list("pk", "name"))
        return ", ".join(names[pk] for pk in value)
    if value in (None, "", [], {}):
        return EMPTY.get(field, "None")
    if field == "events":
        lines = (f"{EVENTS[event]}: {_action(action)}" for event, actions in value.items() for action in actions)
        return "\n".join(lines) or "None"
    column = record._meta.get_field(field)
    if column.is_relation:
        return _name(column.related_model, value)
    if column.choices:
        return str(dict(column.choices).get(value, value))
    if field.endswith("_usd"):
        return f"${value:,.{2 if round(value, 2) == value else 4}f}"
    match value:
        case bool():
            return "On" if value else "Off"
        case list():
            return shlex.join(value)
        case dict():
            return "\n".join(f"{key}: {option}" for key, option in value.items())
    return str(value)


def variable_changes(before: Stored, after: Stored) -> Iterator[tuple[str, str]]:
    """Yield a label and the change for each variable. Values are omitted, since any may become a secret later."""
    old, new = ({item["key"]: item for item in items} for items in (before, after))
    for key, item in (old | new).items():
        if old.get(key) != new.get(key):
            happened = "Set" if key not in old else "Changed" if key in new else "Removed"
            yield f"{'Secret' if 'sealed' in item else 'Variable'} {key}", happened


def _binding(state: str, profile_id: str | None) -> str:
    if state == BindingState.INHERIT:
        return str(BindingState.INHERIT.label)
    if state == BindingState.EXPLICIT:
        return _name(AgentProfile, profile_id)
    return f"Unavailable (“{_name(AgentProfile, profile_id)}” was deleted)" if profile_id else "Unavailable"


def _action(action: dict[str, Any]) -> str:
    match action["type"]:
        case "move_to_step":
            return f"move to {_name(WorkflowStep, action['config']['step_id'])}"
        case "set_session_mode":
            return f"set the mode to {action['config']['mode']}"
    return ACTIONS[action["type"]]


def _name(model: Any, pk: object) -> str:
    return str(model._default_manager.filter(pk=pk).first() or f"a deleted {model._meta.verbose_name}")
