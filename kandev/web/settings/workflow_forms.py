"""The forms of the workflow editor. A step's events are spread over plain checkboxes and selects."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from django import forms
from django.http import QueryDict

from kandev.accounts.models import User
from kandev.projects.models import StepColor, Workflow, WorkflowStep
from kandev.projects.step_events import ACTIONS, MOVES
from kandev.projects.workflows import why_step_stays
from kandev.tasks import flow
from kandev.web.choices import Profiles, offer
from kandev.web.settings.workflow_summary import summarise
from kandev.web.settings.workspace_forms import PicksProfile

# The event and the action of each checkbox.
TICKS = {
    "starts_agent": ("on_enter", "auto_start_agent"),
    "resets_context": ("on_enter", "reset_agent_context"),
    "starts_planning": ("on_enter", "enable_plan_mode"),
    "turn_ends_planning": ("on_turn_complete", "disable_plan_mode"),
    "exit_ends_planning": ("on_exit", "disable_plan_mode"),
}
MOVING_EVENTS = ("on_turn_start", "on_turn_complete")
EVENT_FIELDS = {*TICKS, *MOVING_EVENTS, "mode"}


def _tick(label: str, help_text: str = "") -> forms.BooleanField:
    return forms.BooleanField(label=label, help_text=help_text, required=False)


def _prose(rows: int, help_text: str = "") -> forms.CharField:
    return forms.CharField(required=False, strip=False, help_text=help_text, widget=forms.Textarea({"rows": rows}))


class WorkflowDetailsForm(PicksProfile):
    picker = "agent_profile"

    name = forms.CharField(max_length=200)
    description = _prose(2)
    prompt = _prose(3, "Comes before the prompt of every step.")

    def __init__(self, data: QueryDict | None, workflow: Workflow, profiles: Profiles) -> None:
        super().__init__(data, workflow, profiles)
        self.offer_profiles(label="Profile", empty="Same as the workspace")


class StepDetailsForm(PicksProfile):
    picker = "agent_profile"

    name = forms.CharField(max_length=200)
    color = forms.ChoiceField(label="Colour", choices=StepColor.choices)
    prompt = _prose(4, "{{task_prompt}} stands for the task's own prompt. Left empty, the agent gets just that.")
    is_start_step = _tick("Tasks start here")
    allow_manual_move = _tick("People can move tasks here")
    starts_agent = _tick("Start the agent")
    resets_context = _tick("Give the agent a fresh context")
    starts_planning = _tick("Turn plan mode on")
    mode = forms.ChoiceField(label="Mode in this step", required=False)
    on_turn_start = forms.ChoiceField(label="When you send a message", required=False)
    on_turn_complete = forms.ChoiceField(label="When the agent's turn ends", required=False)
    auto_advance_requires_signal = _tick("Only once the agent signals that the step is done")
    cancel_triggers_turn_complete = _tick("Also move on when I stop the agent")
    turn_ends_planning = _tick("Turn plan mode off when the turn ends")
    exit_ends_planning = _tick("Turn plan mode off when the task leaves")
    wip_limit = forms.IntegerField(
        label="WIP limit", min_value=0, help_text="The most tasks that it holds. 0 is no limit."
    )
    pull_from_step = forms.TypedChoiceField(
        label="Pull tasks from",
        required=False,
        empty_value=None,
        help_text="Fills free places, so it needs a WIP limit. Adding a card does not trigger a pull.",
    )
    auto_archive_after_hours = forms.IntegerField(
        label="Archive after (hours)", min_value=0, help_text="Counted from a task's last activity. 0 is never."
    )

    def __init__(
        self, data: QueryDict | None, step: WorkflowStep, steps: Sequence[WorkflowStep], profiles: Profiles
    ) -> None:
        super().__init__(data, step, profiles)
        self.step = step
        self.initial = {**self.initial, **_as_fields(step)}
        self.summary = summarise(step, steps)
        self.offer_profiles(label="Profile", empty="Same as the workflow")
        others = [other for other in steps if other != step]
        offer(self, "pull_from_step", [("", "No step"), *((other.pk, other.name) for other in others)])
        moves = [("", "Stay here"), ("move_to_next", "Move to the next step")]
        moves += [("move_to_previous", "Move to the previous step")]
        moves += [(one.pk, f"Move to “{one}”" if one != step else "Enter this step again") for one in steps]
        for event in MOVING_EVENTS:
            offer(self, event, moves)
        offer(self, "mode", [("", "The profile's own"), *((mode, mode) for mode in self._modes())])

    def _modes(self) -> list[str]:
        """Those of every agent that has a profile, since any of them may come to this step."""
        modes = {self.initial["mode"], self.submitted.get(self.add_prefix("mode"), "")}
        for agent in {profile.agent for profile in self.profiles.values() if not profile.problem}:
            modes |= {mode["id"] for mode in agent.modes} | set(agent.entry.modes if agent.entry else ())
        return sorted(modes - {""})

    @cached_property
    def obstacle(self) -> str:
        return why_step_stays(self.step)

    @property
    def inputs(self) -> str:
        return " ".join(field.html_name for field in self)

    def apply(self, user: User) -> None:
        changes = {name: value for name, value in self.changes.items() if name not in EVENT_FIELDS}
        if "pull_from_step" in changes:
            changes["pull_from_step_id"] = changes.pop("pull_from_step")
        if self.changes.keys() & EVENT_FIELDS:
            changes["events"] = _as_events(self.cleaned_data)
        flow.change_step(self.step, **changes)


def _as_fields(step: WorkflowStep) -> dict[str, Any]:
    values: dict[str, Any] = {name: kind in step.actions(event) for name, (event, kind) in TICKS.items()}
    for event in MOVING_EVENTS:
        moves = ((kind, config) for kind, config in step.actions(event).items() if kind in MOVES)
        values[event] = next((config["step_id"] if kind == "move_to_step" else kind for kind, config in moves), "")
    return values | {"mode": step.actions("on_enter").get("set_session_mode", {}).get("mode", "")}


def _as_events(values: dict[str, Any]) -> dict[str, list[dict[str, Any]]]:
    events: dict[str, list[dict[str, Any]]] = {event: [] for event in ACTIONS}
    if values["mode"]:
        events["on_enter"].append({"type": "set_session_mode", "config": {"mode": values["mode"]}})
    for name, (event, kind) in reversed(TICKS.items()):
        if values[name]:
            events[event].append({"type": kind})
    for event in MOVING_EVENTS:
        if (move := values[event]) in MOVES:
            events[event].append({"type": move})
        elif move:
            events[event].append({"type": "move_to_step", "config": {"step_id": move}})
    return {event: actions for event, actions in events.items() if actions}
