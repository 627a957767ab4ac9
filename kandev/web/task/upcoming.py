"""What a task's page and its card's menu say of its next turn."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Prefetch, prefetch_related_objects

from kandev.preferences.models import ProfileDefault
from kandev.sessions.models import Ending
from kandev.tasks.lifecycle import AT_REST
from kandev.tasks.models import ProfileSource, Task
from kandev.tasks.next_turn import NextTurn, next_turn, next_turn_on_message, next_turn_on_start
from kandev.tasks.opening import is_step_prompt_due
from kandev.tasks.profile_choice import steps_to_show
from kandev.tasks.sessions import upcoming_session

AGAIN: dict[str, str] = {Ending.FAILED: "Retry", Ending.STOPPED: "Resume", Ending.INTERRUPTED: "Resume"}


@dataclass(frozen=True)
class Upcoming:
    turn: NextTurn
    start_label: str = ""  # of the button that asks for it, if there is one
    start_note: str = ""  # what that button would run


def load_steps(task: Task) -> None:
    """Read the steps of the task's workflow once, for all that a page then asks about them."""
    workflow = task.workflow_step.workflow
    workflow.workspace = workspace = task.workspace
    if task.follows_defaults and task.agent_profile_id == workspace.default_agent_profile_id:
        workspace.default_agent_profile = task.agent_profile  # the usual case, which then takes no query
    prefetch_related_objects([workflow], Prefetch("steps", steps_to_show()))
    task.workflow_step = next(
        step for step in (*workflow.steps.all(), task.workflow_step) if step == task.workflow_step
    )


def upcoming(task: Task) -> Upcoming:
    """Return the turn that the task waits for, or else the turn that a person would start next."""
    if task.state not in AT_REST:
        return Upcoming(next_turn(task))
    session = task.latest_session
    label = "Start" if session is None or is_step_prompt_due(task) else AGAIN.get(session.ending, "")
    if not label:  # its turn ended well, so a message comes next
        return Upcoming(next_turn_on_message(task))
    turn = next_turn_on_start(task)
    return Upcoming(turn, label, _start_note(task, turn))


def why_this_profile(task: Task, turn: NextTurn) -> dict[str, Any]:
    """Return the stored trace, or the current one for a task that follows the defaults and has no session yet."""
    now = turn.choice
    trace = now.trace if now and task.latest_session_id is None else task.profile_trace
    changed = now and task.latest_session_id and turn.profile != task.agent_profile
    return {
        "trace": [entry | {"label": ProfileSource(entry["source"]).label} for entry in trace],
        "policy": ProfileDefault(task.profile_policy).label if task.profile_policy else "",
        "changed": bool(changed),
        "source_now": ProfileSource(now.source).label if now and now.source else "",
    }


def _start_note(task: Task, turn: NextTurn) -> str:
    if turn.profile is None:
        return "No profile is set yet"
    model = turn.profile.model
    if task.latest_session and task.latest_session.chosen_model:  # a switch by hand may still hold
        model = upcoming_session(task, turn).chosen_model or model
    where = "" if turn.step == task.workflow_step else f" in “{turn.step.name}”"
    condition = ", if you then approve" if task.holding_approvals else ""
    return f"Runs on {turn.profile.name} · {model or 'default model'}{where}{condition}"
