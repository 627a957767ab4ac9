"""Puts a task into a step, and carries out what the step does on arrival."""

from kandev.core.records import store
from kandev.projects.models import WorkflowStep
from kandev.sessions import prompts
from kandev.sessions.models import Status
from kandev.tasks import activity, blockers, opening, plans, scheduling, steps
from kandev.tasks.models import ActivityKind, Task
from kandev.tasks.next_turn import NextTurn, adopt, next_turn, next_turn_in


def enter(task: Task, step: WorkflowStep, *, own_profile: bool = False, keep_context: bool = False) -> bool:
    """Move the task into the step, and return whether that asks for a turn. `own_profile` keeps a picked profile."""
    before = next_turn(task) if task.busy else None
    turn = next_turn_in(task, step, own_profile=own_profile)
    step_profile = turn.profile if turn.from_step else None
    plans.withdraw_plan(task)
    # A waiting prompt was for the old step. Only the task's very first prompt is kept, to open the new step.
    withdrawn = prompts.with_status(task, Status.SENT).exists() and withdraw_step_prompt(task)
    in_turn = bool(task.latest_session and task.latest_session.current_turn_id)
    store(
        task,
        workflow_step=step,
        position=steps.arrival(step),
        next_step=None,
        step_profile=step_profile,
        planning=turn.planning,
    )
    activity.record(task, ActivityKind.MOVED, profile_id=step_profile.pk if step_profile else "")
    if task.latest_session_id is None:  # else it keeps saying why it ran as it did, until its next turn
        adopt(task, turn)
    if "reset_agent_context" in step.actions("on_enter") and not keep_context:
        activity.reset_context(task)
    blockers.release_unblocked()
    work_continues = before and (in_turn or not withdrawn) and not step.prompt and _runs_alike(before, turn)
    return step.starts_agent and not work_continues


def enter_for_message(task: Task, step: WorkflowStep) -> None:
    """Move the task for a message. The message is the turn's only prompt, and the agent keeps its context."""
    enter(task, step, own_profile=activity.keeps_picked_profile(task), keep_context=True)


def advance(task: Task, step: WorkflowStep) -> None:
    """Move the task automatically, and start the step's agent. There is no caller to report a refusal to."""
    if enter(task, step):
        start_step_automatically(task)


def start_step_automatically(task: Task) -> None:
    scheduling.note_automatic_turn(task)
    opening.queue_step_prompt(task, None)
    scheduling.settle(task)


def withdraw_step_prompt(task: Task) -> bool:
    """Cancel the unsent prompt of a step that the task has left. Waiting messages are still sent."""
    openings = prompts.waiting(task).filter(kind__in=prompts.OPENINGS, repeats=None)
    return bool(prompts.change(task, openings, status=Status.CANCELLED))


def _runs_alike(one: NextTurn, other: NextTurn) -> bool:
    return (one.profile, one.planning, one.mode) == (other.profile, other.planning, other.mode)
