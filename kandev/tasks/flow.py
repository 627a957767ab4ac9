"""Starts, moves and stops tasks, and runs the workflow events that follow."""

from typing import Any

from django.db import transaction

from kandev.accounts.models import User
from kandev.core.records import store
from kandev.core.versions import require_seen
from kandev.errors import Conflict, Invalid
from kandev.projects import workflows
from kandev.projects.models import WorkflowStep
from kandev.sessions import prompts
from kandev.tasks import activity, entering, opening, plans, scheduling, steps, stopping, wip
from kandev.tasks.lifecycle import ACTIVE, HELD
from kandev.tasks.models import ActivityKind, Task, TaskState
from kandev.tasks.next_turn import next_turn
from kandev.tasks.scheduling import locked, settle


@transaction.atomic
def start_task(user: User, task: Task) -> Task:
    """Start, retry or resume the task for a person. A task in an earlier step moves to the start step first."""
    task = locked(task)
    if task.busy:
        raise Conflict("This task is already running. Send it a message, or stop it first.", code="already_running")
    scheduling.note_person(user, task)
    if step := steps.step_for_start(task):
        steps.require_room(step)
        if entering.enter(task, step, own_profile=True):
            opening.queue_step_prompt(task, user)
    scheduling.start(task, user)
    wip.fill_steps(task)
    return task


@transaction.atomic
def stop_task(task: Task) -> Task:
    """Stop the agent for a person. Some steps treat that as a completed turn."""
    was_active = locked(task).state in ACTIVE
    task = stopping.stop_task(task)
    if was_active and task.workflow_step.cancel_triggers_turn_complete:
        complete_turn(task)
    return task


@transaction.atomic
def move_task(user: User, task: Task, step: WorkflowStep, *, seen: str | None = None) -> Task:
    """Move the task for a person. If the step's agent cannot be started, the task stays where it was.

    A move that approves a plan passes the task's `version` as `seen`.
    """
    task = locked(task)
    require_seen(seen, task.version, "This task has gone on since you looked. Read it again, then move it.")
    if step.starts_agent and step != task.workflow_step:
        plans.approve_plan(user, task, step)
    if move_by_hand(task, step):
        scheduling.note_person(user, task)
        next_turn(task).usable_profile()
        opening.queue_step_prompt(task, user)
    settle(task)
    wip.fill_steps(task)
    return task


@transaction.atomic
def drop_task(user: User, task: Task, step: WorkflowStep, above: Task | None) -> Task:
    """Move the task like `move_task`, and put it directly under `above`, or at the top."""
    task = move_task(user, task, step)
    steps.place_after(task, above)
    return task


def move_by_hand(task: Task, step: WorkflowStep) -> bool:
    """Move the task as a person or an agent asks, and say whether the step wants a turn. The caller then settles it."""
    scheduling.require_on_board(task)
    if step.workflow.workspace_id != task.workspace_id:
        raise Invalid(f"The step “{step}” is in another workspace. Choose one of this task's workspace.")
    if step == task.workflow_step:
        return False
    if not step.allow_manual_move:
        raise Conflict(
            f"Only the workflow moves tasks into “{step}”. Its settings can allow moves by hand.",
            code="no_manual_move",
        )
    steps.require_room(step)
    wants_turn = entering.enter(task, step)
    if not step.starts_agent and task.state not in ACTIVE:
        entering.withdraw_step_prompt(task)
        if task.state in HELD:  # moving it away calls off the start that it waited for
            stopping.call_off(task)
    return wants_turn


@transaction.atomic
def finish_task(task: Task) -> Task:
    """Move a merged task to the last step, ignoring that step's limits. No agent starts.

    If a person sent it a message during the merge, the task stays where it is and runs that next.
    """
    task = locked(task)
    if prompts.queued(task).filter(author__isnull=False, created_at__gte=task.state_since).exists():
        return task
    entering.withdraw_step_prompt(task)
    stopping.call_off(task)
    last = task.workflow_step.workflow.steps.last()
    if last and last != task.workflow_step:
        entering.enter(task, last)
    settle(task)
    wip.fill_steps(task)
    return task


@transaction.atomic
def signal_step_complete(task: Task) -> Task:
    """Record that the agent has finished its work in this step. The task moves on when the turn ends."""
    task = locked(task)
    activity.record(task, ActivityKind.SIGNALLED)
    return task


def complete_turn(task: Task) -> None:
    """Run the step's turn-complete actions. Call it when the agent has finished and nothing more is queued."""
    if not task.workflow_step.auto_advance_requires_signal or activity.is_step_complete(task):
        _leave_step(task)
    wip.fill_steps(task)


def _leave_step(task: Task) -> None:
    step, was_planning = task.workflow_step, task.planning
    if task.planning and "disable_plan_mode" in step.actions("on_turn_complete"):
        store(task, planning=False)
    if destination := step.destination("on_turn_complete"):
        if destination == step or steps.has_room(destination):
            entering.advance(task, destination)
        else:
            store(task, next_step=destination)
    waits = was_planning and task.state == TaskState.IDLE and not task.next_step_id
    if waits and Task.objects.unfinished().filter(pk=task.pk).exists():
        plans.require_plan_approval(task)


@transaction.atomic
def change_step(step: WorkflowStep, **changes: Any) -> WorkflowStep:
    """Change a step's settings. A higher WIP limit or a new step to pull from lets tasks in at once."""
    workflows.update_step(step, **changes)
    if changes.keys() & {"wip_limit", "pull_from_step", "pull_from_step_id"}:
        wip.fill_workspace(step.workflow.workspace_id)
    return step
