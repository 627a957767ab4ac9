"""What a workflow file says, checked as far as that needs no database."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from kandev.core.records import new_id
from kandev.importers.colors import nearest_color
from kandev.importers.events import convert_events
from kandev.importers.report import Report, Subject
from kandev.importers.workflow_yaml.document import Keys, Value, parse
from kandev.importers.workflow_yaml.profiles import Description, Wanted
from kandev.projects.step_events import ACTIONS
from kandev.projects.workflows import MAX_STEPS

VERSION, TYPE = 1, "kandev_workflow"
MAX_WORKFLOWS, MAX_ALL_STEPS = 100, 1000
PULL = "pull_from_step_position"
TEXTS = ("name", "description", "prompt")
FLAGS = (
    "is_start_step",
    "allow_manual_move",
    "show_in_command_panel",
    "auto_advance_requires_signal",
    "cancel_triggers_turn_complete",
)
NUMBERS = ("auto_archive_after_hours", "wip_limit")
STEP_KEYS = ("name", "position", "color", "prompt", "events", "agent_profile", PULL, *FLAGS, *NUMBERS)


@dataclass(frozen=True)
class StepEntry:
    source: Keys
    fields: dict[str, Any]
    links: dict[str, Any]  # the fields that name other steps
    profile: Wanted | None


@dataclass(frozen=True)
class WorkflowEntry:
    source: Keys
    fields: dict[str, str]
    profile: Wanted | None
    steps: list[StepEntry]
    report: Report

    @property
    def name(self) -> str:
        return self.fields["name"].strip()

    @property
    def profiles(self) -> list[Wanted]:
        return [wanted for wanted in (self.profile, *(step.profile for step in self.steps)) if wanted]


def read(data: bytes, report: Report) -> list[WorkflowEntry]:
    """Parse a file's workflows.

    Notes on the file go to `report`. Each workflow has its own, used only if it is created.
    """
    file = parse(data).keys()
    envelope = f"“version: {VERSION}” and “type: {TYPE}”"
    if "steps" in file and "workflows" not in file:
        raise file.holder.wrong(
            "this looks like one of the Go Kandev's internal template files, which have no envelope. Export the "
            f"workflow from there instead: an export has {envelope}, and a list named workflows."
        )
    for key, expected in (("type", TYPE), ("version", str(VERSION))):
        if (given := file[key].text().strip()) not in (expected, f"{expected}.0"):
            found = f"{key} is “{given:.40}”" if given else f"{key} is missing"
            raise file[key].wrong(f"{found}. A workflow file has {envelope}.")
    _note_unknown(file, ("version", "type", "workflows"), report.about("file", TYPE))
    if not (workflows := file["workflows"].entries("a workflow")):
        raise file["workflows"].wrong("workflows must list at least one workflow.")
    listed = [workflow.keys() for workflow in workflows]
    if len(listed) > MAX_WORKFLOWS or sum(len(keys["steps"].entries("a step")) for keys in listed) > MAX_ALL_STEPS:
        raise file["workflows"].wrong(
            f"a file has at most {MAX_WORKFLOWS} workflows, and {MAX_ALL_STEPS:,} steps in all. Split it into several."
        )
    return [_workflow(keys) for keys in listed]


def _workflow(keys: Keys) -> WorkflowEntry:
    name, report = keys["name"].required().short_text(), Report()
    note = report.about("workflow", name)
    _note_unknown(keys, (*TEXTS, "agent_profile", "steps"), note)
    steps = [step.keys() for step in keys["steps"].entries("a step")]
    if not 0 < len(steps) <= MAX_STEPS:
        raise keys["steps"].wrong(f"steps must list 1 to {MAX_STEPS} steps, and “{name}” has {len(steps)}.")
    ids: dict[int, str] = {}
    for step in steps:
        if (position := step["position"].required().number()) in ids:
            raise step["position"].wrong(f"another step has the position {position}. Give each its own.")
        ids[position] = new_id()
    entries = [_step(step, name, ids, report.about("step", f"{name} / {step['name'].short_text()}")) for step in steps]
    fields = {key: keys[key].text() for key in TEXTS}
    return WorkflowEntry(keys, fields, _profile(keys["agent_profile"], (name, None), note), entries, report)


def _step(keys: Keys, workflow_name: str, ids: Mapping[int, str], note: Subject) -> StepEntry:
    _note_unknown(keys, STEP_KEYS, note)
    position = keys["position"].number()
    fields = {
        "id": ids[position],
        "position": position,
        "name": keys["name"].required().text(),
        "prompt": keys["prompt"].text(),
        "color": nearest_color(keys["color"].text().strip(), note),
        **{key: keys[key].flag() for key in FLAGS},
        **{key: keys[key].number() for key in NUMBERS},
    }
    events = {
        event: [_action(event, action.keys(), ids, note) for action in actions.entries("an action")]
        for event, actions in keys["events"].keys().items()
    }
    links = {
        "events": convert_events(events, lambda config: config["step_id"], note),
        "pull_from_step_id": _step_id(keys[PULL], ids) if keys[PULL] else None,
    }
    return StepEntry(keys, fields, links, _profile(keys["agent_profile"], (workflow_name, position), note))


def _action(event: str, keys: Keys, ids: Mapping[int, str], note: Subject) -> dict[str, Any]:
    kind, given = keys["type"].required().text(), keys["config"].keys()
    _note_unknown(keys, ("type", "config"), note)
    config: dict[str, Any] = dict(given)
    if kind in ACTIONS.get(event, ()):
        if kind == "move_to_step":
            config["step_id"] = _step_id(given["step_position"].required(), ids)
        elif kind == "set_session_mode":
            config["mode"] = given["mode"].required().text()
    return {"type": kind, "config": config}


def _step_id(position: Value, ids: Mapping[int, str]) -> str:
    if (number := position.number()) not in ids:
        known = ", ".join(map(str, sorted(ids)))
        raise position.wrong(f"{position.name} is {number}, but no step has that position. Use one of {known}.")
    return ids[number]


def _profile(value: Value, place: tuple[str, int | None], note: Subject) -> Wanted | None:
    if not (keys := value.keys()):
        return None
    _note_unknown(keys, ("name", "agent_name", "model", "mode", "auto_approve"), note)
    parts = keys["agent_name"].required(), keys["model"], keys["mode"], keys["name"]
    agent_name, model, mode, name = (part.text().strip() for part in parts)
    auto_approve = keys["auto_approve"].flag() if keys["auto_approve"] else None
    description = Description(agent_name, model, mode, name, auto_approve)
    return Wanted(description, place, line=value.line, user=f"the {note.kind} “{note.name}”")


def _note_unknown(keys: Keys, known: Collection[str], note: Subject) -> None:
    for key, value in keys.items():
        if key not in known:
            guess = "".join(f" Did you mean {near}?" for near in get_close_matches(key, known, 1, 0.75))
            note.left_out(f"the key {key} on line {value.line}, which Kandev does not have.{guess}")
