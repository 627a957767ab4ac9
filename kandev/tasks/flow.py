"""A task's way through its workflow: moves, and the events that they set off."""

from django.db import transaction

from kandev.board.models import Task, TaskState, WorkflowStep
from kandev.conversations.states import store
from kandev.errors import Invalid
from kandev.tasks import running
from kandev.tasks.steps import put_in

MAX_AUTOMATIC_TURNS = 10


@transaction.atomic
def move_task(task: Task, step: WorkflowStep) -> Task:
    """A person moves the task. If the step starts an agent and that cannot be done, the task stays where it was."""
    task = running.locked(task)
    running.require_on_board(task)
    if step.workflow.workspace_id != task.workspace_id:
        raise Invalid(f"The step “{step}” is in another workspace. Choose one of this task's workspace.")
    if step == task.workflow_step:
        return task
    if _enter(task, step):
        running.attend(task)
        running.begin(task, running.task_prompt(task))
    elif task.state in (TaskState.BLOCKED, TaskState.AWAITING_APPROVAL):
        store(task, state=TaskState.IDLE.value)  # moving it away calls off the start that it waited for
    return task


def begin_turn(task: Task) -> None:
    """A message is on its way to the agent. The step that this moves the task to starts no turn of its own."""
    if step := task.workflow_step.destination("on_turn_start"):
        _enter(task, step, own_profile=task.profile_repicked)


def complete_turn(task: Task) -> None:
    """The agent has finished and nothing more is queued."""
    step = task.workflow_step.destination("on_turn_complete")
    if step is None or not _enter(task, step):
        return
    if task.automatic_turns >= MAX_AUTOMATIC_TURNS:
        running.hold(task, f"The workflow has started {MAX_AUTOMATIC_TURNS} turns in a row, and may be in a loop.")
        return
    store(task, automatic_turns=task.automatic_turns + 1)
    running.begin_or_hold(task, running.task_prompt(task))


def _enter(task: Task, step: WorkflowStep, *, own_profile: bool = False) -> bool:
    """Put the task in the step, and say whether the step asks for a new turn."""
    profile_before = task.active_profile
    put_in(task, step, own_profile=own_profile)
    running.release_blocked(task)
    already_at_it = task.busy and task.active_profile == profile_before
    return "auto_start_agent" in step.actions("on_enter") and not already_at_it
