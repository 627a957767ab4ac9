"""The forms of the workflow editor. A step's events are spread over plain checkboxes and selects."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from django import forms
from django.http import QueryDict

from kandev.accounts.models import User
from kandev.projects.models import Workflow, WorkflowStep
from kandev.projects.step_events import ACTIONS, MOVES
from kandev.projects.workflows import why_step_cannot_be_deleted
from kandev.tasks import flow
from kandev.web.choices import Profiles, offer
from kandev.web.settings.workflow_summary import summarise
from kandev.web.settings.workspace_forms import PicksProfile

# The event and the action of each checkbox.
CHECKBOXES = {
    "starts_agent": ("on_enter", "auto_start_agent"),
    "resets_context": ("on_enter", "reset_agent_context"),
    "starts_planning": ("on_enter", "enable_plan_mode"),
    "turn_ends_planning": ("on_turn_complete", "disable_plan_mode"),
    "exit_ends_planning": ("on_exit", "disable_plan_mode"),
}
MOVING_EVENTS = ("on_turn_start", "on_turn_complete")
EVENT_FIELDS = {*CHECKBOXES, *MOVING_EVENTS, "mode"}


def _checkbox(label: str) -> forms.BooleanField:
    return forms.BooleanField(label=label, required=False)


class WorkflowDetailsForm(PicksProfile):
    model = Workflow
    picker = "agent_profile"
    widgets = {"description": forms.Textarea({"rows": 2}), "prompt": forms.Textarea({"rows": 3})}

    def __init__(self, data: QueryDict | None, workflow: Workflow, user: User, profiles: Profiles) -> None:
        super().__init__(data, workflow, user, profiles)
        self.offer_profiles(empty="Same as the workspace")


class StepDetailsForm(PicksProfile):
    model = WorkflowStep
    picker = "agent_profile"
    without = ("show_in_command_panel", "events")
    widgets = {"prompt": forms.Textarea({"rows": 4})}

    # These fields make up `events`.
    starts_agent = _checkbox("Start the agent")
    resets_context = _checkbox("Give the agent a fresh context")
    starts_planning = _checkbox("Turn plan mode on")
    mode = forms.ChoiceField(label="Mode in this step", required=False)
    on_turn_start = forms.ChoiceField(label="When you send a message", required=False)
    on_turn_complete = forms.ChoiceField(label="When the agent's turn ends", required=False)
    turn_ends_planning = _checkbox("Turn plan mode off when the turn ends")
    exit_ends_planning = _checkbox("Turn plan mode off when the task leaves")

    def __init__(
        self, data: QueryDict | None, step: WorkflowStep, steps: Sequence[WorkflowStep], user: User, profiles: Profiles
    ) -> None:
        super().__init__(data, step, user, profiles)
        self.step = step
        self.initial = {**self.initial, **_as_fields(step)}
        self.summary = summarise(step, steps)
        self.offer_profiles(empty="Same as the workflow")
        others = {other.pk: other for other in steps if other != step}
        self.offer_records("pull_from_step", others, [("", "No step"), *((pk, one.name) for pk, one in others.items())])
        moves = [("", "Stay here"), ("move_to_next", "Move to the next step")]
        moves += [("move_to_previous", "Move to the previous step")]
        moves += [(one.pk, f"Move to “{one}”" if one != step else "Enter this step again") for one in steps]
        for event in MOVING_EVENTS:
            offer(self, event, moves)
        offer(self, "mode", [("", "The profile's own"), *((mode, mode) for mode in self._modes())])

    def _modes(self) -> list[str]:
        """Return the modes of every agent that has a profile, since any of them may run in this step."""
        modes = {self.initial["mode"], self.submitted.get(self.add_prefix("mode"), "")}
        for agent in {profile.agent for profile in self.profiles.values() if not profile.problem}:
            modes |= {mode["id"] for mode in agent.modes} | set(agent.entry.modes if agent.entry else ())
        return sorted(modes - {""})

    @cached_property
    def obstacle(self) -> str:
        return why_step_cannot_be_deleted(self.step)

    @property
    def inputs(self) -> str:
        return " ".join(field.html_name for field in self)

    def apply(self, user: User) -> None:
        changes = {name: value for name, value in self.changes.items() if name not in EVENT_FIELDS}
        if self.changes.keys() & EVENT_FIELDS:
            changes["events"] = _as_events(self.cleaned_data)
        flow.change_step(self.step, **changes)


def _as_fields(step: WorkflowStep) -> dict[str, Any]:
    values: dict[str, Any] = {name: kind in step.actions(event) for name, (event, kind) in CHECKBOXES.items()}
    for event in MOVING_EVENTS:
        moves = ((kind, config) for kind, config in step.actions(event).items() if kind in MOVES)
        values[event] = next((config["step_id"] if kind == "move_to_step" else kind for kind, config in moves), "")
    return values | {"mode": step.actions("on_enter").get("set_session_mode", {}).get("mode", "")}


def _as_events(values: dict[str, Any]) -> dict[str, list[dict[str, Any]]]:
    events: dict[str, list[dict[str, Any]]] = {event: [] for event in ACTIONS}
    if values["mode"]:
        events["on_enter"].append({"type": "set_session_mode", "config": {"mode": values["mode"]}})
    for name, (event, kind) in reversed(CHECKBOXES.items()):
        if values[name]:
            events[event].append({"type": kind})
    for event in MOVING_EVENTS:
        if (move := values[event]) in MOVES:
            events[event].append({"type": move})
        elif move:
            events[event].append({"type": "move_to_step", "config": {"step_id": move}})
    return {event: actions for event, actions in events.items() if actions}
