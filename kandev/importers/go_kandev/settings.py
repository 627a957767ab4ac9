"""Imports the owner's settings. A setting that the user has already changed here is kept."""

from typing import Any

from kandev.importers.go_kandev.profiles import agent_name, checked_profile, explain_matches, legacy_matches
from kandev.importers.go_kandev.rows import as_id, as_text
from kandev.importers.go_kandev.run import Run
from kandev.importers.report import Subject
from kandev.preferences.models import ProfileDefault, UserSettings
from kandev.preferences.services import settings_of

OWNER = "default-user"
POLICY, CONFIRM, UTILITY = "mcp_task_agent_profile_default", "confirm_task_archive", "default_utility_agent_profile_id"
LEGACY_PAIR = ("default_utility_agent_id", "default_utility_model")
LABELS = {POLICY: "Profile for tasks that agents create", CONFIRM: "Confirm before archiving"}
LABELS[UTILITY] = "Default utility profile"


def import_settings(run: Run) -> None:
    theirs, ours, defaults = _owner_settings(run), settings_of(run.owner), UserSettings()
    for name, read in [(POLICY, _policy), (CONFIRM, _confirm), (UTILITY, _utility_profile)]:
        note = run.report.about("setting", LABELS[name])
        if run.dealt_with("setting", name):
            run.report.already_here["setting"] += 1
        elif (value := read(run, theirs, note)) is not None:
            run.remember("setting", name)
            if getattr(ours, name) == getattr(defaults, name):
                if name == UTILITY:
                    checked_profile(as_text(value), note)
                setattr(ours, name, value)
                ours.save()
                run.report.made["setting"] += 1
            elif getattr(ours, name) != value:
                note.kept("the Go Kandev has another value.")


def _owner_settings(run: Run) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for row in run.rows("user"):
        if row.id != OWNER:
            row.note.left_out("only the owner's settings are imported.")
        elif (found := row.json("settings", dict)) is None:
            row.note.left_out("its settings, which are broken JSON.")
        else:
            settings = found
            if others := [key for key, value in found.items() if value and key not in (*LABELS, *LEGACY_PAIR)]:
                row.note.left_out(f"its settings {', '.join(others)}, which Kandev does not have.")
    return settings


def _policy(run: Run, settings: dict[str, Any], note: Subject) -> object:
    value = settings.get(POLICY) or None
    if value is None or value in ProfileDefault.values:
        return value
    stays = ProfileDefault(settings_of(run.owner).mcp_task_agent_profile_default).label
    note.left_out(f"“{value}” is not one of the choices, so it stays “{stays}”.")
    return None


def _confirm(run: Run, settings: dict[str, Any], note: Subject) -> object:
    value = settings.get(CONFIRM)
    if value in (True, False):
        return bool(value)
    if value is not None:
        note.left_out(f"“{value}” is neither true nor false.")
    return None


def _utility_profile(run: Run, settings: dict[str, Any], note: Subject) -> object:
    if named := as_id(settings.get(UTILITY)):
        return named
    agent, model = (as_text(settings.get(key)) for key in LEGACY_PAIR)
    matches = legacy_matches(run, agent, model)
    if len(matches) == 1:
        return matches[0]
    if (agent or model) and not settings_of(run.owner).default_utility_agent_profile_id:
        why = explain_matches(agent_name(run, agent), model, matches)
        note.to_do(f"{why}. Choose one under Settings → Utility agents.")
    return None
