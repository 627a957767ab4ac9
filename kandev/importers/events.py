"""A step's events from the Go Kandev, reduced to those that we carry out."""

from collections.abc import Callable, Mapping
from typing import Any

from kandev.core.bounds import MAX_ITEMS
from kandev.core.records import text_problem
from kandev.importers.report import Subject
from kandev.projects.step_events import ACTIONS, MAX_SETTING

Action = dict[str, Any]
# The id of the step that the `config` of a move names, if the workflow has it.
FindStep = Callable[[Mapping[str, Any]], str | None]


def convert_events(events: Mapping[str, Any], find_step: FindStep, step: Subject) -> dict[str, list[Action]]:
    converted = {}
    for name, actions in events.items():
        event = name[:MAX_SETTING]  # the note on each of its actions repeats it
        if isinstance(actions, list) and len(actions) > MAX_ITEMS:
            step.left_out(f"{event}, which has more than {MAX_ITEMS:,} actions.")
        elif isinstance(actions, list):
            if kept := [ours for action in actions if (ours := _convert(event, action, find_step, step))]:
                converted[event] = kept
        elif actions:
            step.left_out(f"{event}, which is not a list of actions.")
    return converted


def _convert(event: str, action: object, find_step: FindStep, step: Subject) -> Action | None:
    if not isinstance(action, dict) or not isinstance(kind := action.get("type"), str):
        step.left_out(f"an action of {event} that has no type.")
        return None
    config = action["config"] if isinstance(action.get("config"), dict) else {}
    ours: dict[str, str] = {}
    if kind not in ACTIONS.get(event, ()):
        step.left_out(f"the action {kind} of {event}, which Kandev does not have.")
        return None
    if kind == "move_to_step":
        if not (target := find_step(config)):
            step.left_out(f"the move of {event}, since the step that it leads to is not in the workflow.")
            return None
        ours = {"step_id": target}
    if kind == "set_session_mode":
        mode = config.get("mode")
        if not mode or not isinstance(mode, str) or text_problem(mode):
            step.left_out(f"the action {kind} of {event}, which names no mode.")
            return None
        ours = {"mode": mode}
    if others := [str(key) for key in config if key not in (*ours, "step_position")]:
        step.changed(f"the action {kind} of {event} runs without its options {', '.join(others)}.")
    return {"type": kind, "config": ours} if ours else {"type": kind}
