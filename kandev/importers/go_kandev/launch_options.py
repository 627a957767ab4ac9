"""A profile's flags, options, command prefix and environment variables."""

from collections.abc import Callable
from typing import Any

from django.core.exceptions import ValidationError

from kandev.agents import env_vars
from kandev.agents.models import AgentProfile
from kandev.core.bounds import size_problem
from kandev.errors import Invalid
from kandev.executors.arguments import split_arguments
from kandev.importers.go_kandev.rows import Row, as_text


def launch_options(row: Row) -> tuple[dict[str, Any], list[str]]:
    """Return the readable fields, and why the others were unreadable.

    An unreadable one may have restricted the agent.
    """
    readers: dict[str, Callable[[Row], Any]] = {
        "cli_flags": _flags,
        "config_options": _options,
        "command_prefix": lambda row: row.text("command_prefix"),
        "env_vars": _variables,
    }
    fields, problems = {}, []
    for name, read in readers.items():
        try:
            value = read(row)
            AgentProfile._meta.get_field(name).run_validators(value)  # type: ignore[union-attr]
        except (ValueError, ValidationError, Invalid):
            problems.append(f"its {name} could not be read")
        else:
            fields[name] = value
    return fields, problems


def _items(row: Row, column: str, key: str) -> list[dict[str, Any]]:
    items = row.json(column, list)
    if items is None or size_problem(items):
        raise ValueError(column)
    if not all(isinstance(item, dict) and isinstance(item.get(key), str) for item in items):
        raise ValueError(column)
    return items


def _flags(row: Row) -> list[str]:
    arguments = []
    for item in _items(row, "cli_flags", "flag"):
        if item.get("enabled"):
            arguments += split_arguments(item["flag"])
        else:
            row.note.left_out(f"the flag {item['flag']}, which was switched off.")
    return arguments


def _options(row: Row) -> dict[str, str]:
    settings = row.json("settings", dict)
    if settings is None or not isinstance(options := settings.get("config_options") or {}, dict):
        raise ValueError("settings")
    if others := [key for key, value in settings.items() if value and key != "config_options"]:
        row.note.left_out(f"its settings {', '.join(others)}, which Kandev does not have.")
    return options


def _variables(row: Row) -> env_vars.Stored:
    submitted = [
        {"key": item["key"], "secret": True}
        if item.get("secret_id")
        else {"key": item["key"], "value": as_text(item.get("value"))}
        for item in _items(row, "env_vars", "key")
    ]
    stored = env_vars.seal(submitted, [])
    for variable in env_vars.public(stored):
        if variable["secret"]:
            row.note.to_do(f"enter the secret {variable['key']}. Until then the profile refuses to launch.")
    return stored
