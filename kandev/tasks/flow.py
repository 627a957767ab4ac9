"""A task's way through its workflow: starts, moves and stops, and the events that they set off."""

from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef

from kandev.errors import Conflict, Invalid
from kandev.projects import workflows
from kandev.projects.models import WorkflowStep
from kandev.sessions.messages import add_message
from kandev.sessions.models import IN_TURN, MessageType, SessionState, Status
from kandev.sessions.states import store
from kandev.tasks import running
from kandev.tasks.models import ProfileSource, Task, TaskState
from kandev.tasks.sessions import session_for
from kandev.tasks.steps import cards_of, has_room, place_after, put_in, require_room, reset_context, step_for_message

MAX_AUTOMATIC_TURNS = 10
MAX_UNREAD = 20


@transaction.atomic
def start_task(task: Task) -> Task:
    """A person starts, retries or resumes the task. One from an earlier step moves up to the start step first."""
    task = running.locked(task)
    start = task.workflow_step.workflow.start_step()
    if not task.busy and not task.archived and task.workflow_step.position < start.position:
        require_room(start)
        # Starting uses the profile that was picked, or that was stored when an agent created the task.
        _enter(task, start, own_profile=task.agent_made or task.profile_source == ProfileSource.EXPLICIT)
    task = running.start_in_place(task)
    fill_steps(task)
    return task


@transaction.atomic
def stop_task(task: Task) -> Task:
    """A person stops the agent, which some steps take as the end of its turn."""
    task = running.locked(task)
    was_in_turn = task.latest_session and task.latest_session.state in IN_TURN
    task = running.stop_task(task)
    if was_in_turn and task.workflow_step.cancel_triggers_turn_complete:
        complete_turn(task)
    return task


@transaction.atomic
def move_task(task: Task, step: WorkflowStep, *, seen: str | None = None) -> Task:
    """A person moves the task. If the step starts an agent and that cannot be done, the task stays where it was.

    A move that approves a plan says at which `moment` of the task the plan was `seen`.
    """
    task = running.locked(task)
    if seen not in (task.moment, None):
        raise Conflict("This task has gone on since you looked. Read it again, then move it.", code="changed")
    store(task, halted=False)
    if move_by_hand(task, step):
        running.attend(task)
        running.begin(task)
    fill_steps(task)
    return task


@transaction.atomic
def drop_task(task: Task, step: WorkflowStep, above: Task | None) -> Task:
    """As `move_task`, to the place right under `above`, or to the top."""
    task = move_task(task, step)
    place_after(task, above)
    return task


def move_by_hand(task: Task, step: WorkflowStep) -> bool:
    """Move the task as a person or an agent asks, and say whether the step wants a turn started."""
    running.require_on_board(task)
    if step.workflow.workspace_id != task.workspace_id:
        raise Invalid(f"The step “{step}” is in another workspace. Choose one of this task's workspace.")
    if step == task.workflow_step:
        return False
    if not step.allow_manual_move:
        raise Conflict(
            f"Only the workflow moves tasks into “{step}”. Its settings can allow moves by hand.",
            code="no_manual_move",
        )
    require_room(step)
    wants_turn = _enter(task, step)
    if not wants_turn and task.state in (TaskState.BLOCKED, TaskState.AWAITING_APPROVAL):
        store(task, state=TaskState.IDLE.value)  # moving it away calls off the start that it waited for
    elif not step.starts_agent and task.state == TaskState.QUEUED:
        running.withdraw_step_prompt(task)
    return wants_turn


@transaction.atomic
def finish_task(task: Task) -> Task:
    """Its work has landed, so it goes to the last step, whatever that step's limits. No agent starts."""
    task = running.locked(task)
    last = task.workflow_step.workflow.steps.last()
    if last and last != task.workflow_step:
        _enter(task, last)
        if not task.busy:
            store(task, state=TaskState.IDLE.value)
        fill_steps(task)
    return task


def begin_turn(task: Task) -> None:
    """A message is on its way to the agent. The step that this moves the task to starts no turn of its own."""
    store(task, next_step=None, signalled=False)
    if step := step_for_message(task):
        require_room(step)
        _enter(task, step, own_profile=task.profile_repicked, keep_context=True)


@transaction.atomic
def signal_step_complete(task: Task) -> Task:
    """The agent says that its work in this step is done. The task moves on when the turn ends."""
    task = running.locked(task)
    store(task, signalled=True)
    return task


def complete_turn(task: Task) -> None:
    """The agent has finished and nothing more is queued."""
    if task.signalled or not task.workflow_step.auto_advance_requires_signal:
        _leave_step(task)
    fill_steps(task)


def _leave_step(task: Task) -> None:
    step, was_planning = task.workflow_step, task.planning
    if task.planning and "disable_plan_mode" in step.actions("on_turn_complete"):
        store(task, planning=False)
    if destination := step.destination("on_turn_complete"):
        if destination == step or has_room(destination):
            _advance(task, destination)
        else:
            store(task, next_step=destination)
    if was_planning and task.state == TaskState.IDLE and not task.next_step_id:
        store(task, plan_ready=Task.objects.unfinished().filter(pk=task.pk).exists())


def fill_steps(task: Task) -> None:
    """After a task has left a step. It may itself be among those that move."""
    if task.pk in _fill(task.workspace_id):
        task.refresh_from_db()


@transaction.atomic
def change_step(step: WorkflowStep, **changes: Any) -> WorkflowStep:
    """Change a step's settings. A higher limit or a new pull lets tasks in at once."""
    workflows.update_step(step, **changes)
    if changes.keys() & {"wip_limit", "pull_from_step", "pull_from_step_id"}:
        _fill(step.workflow.workspace_id)
    return step


def _fill(workspace_id: str) -> set[str]:
    """Let in the tasks that wait for room, and those that a step pulls. Returns their ids."""
    steps = list(
        WorkflowStep.objects.filter(workflow__workspace=workspace_id).exclude(wip_limit=0, waiting=None).distinct()
    )
    moved: set[str] = set()  # each moves at most once, so no arrangement of steps can go round for ever
    while due := next(((one, step) for step in steps if (one := _next_for(step, moved))), None):
        moved.add(due[0].pk)
        _advance(*due)
    for task, step in _ring_of_waiting(steps):
        moved.add(task.pk)
        _advance(task, step)
    return moved


def _ring_of_waiting(steps: list[WorkflowStep]) -> list[tuple[Task, WorkflowStep]]:
    """Tasks that each wait for the full step of the next. They move together, which changes no step's count."""
    waiting = Task.objects.on_board().filter(state=TaskState.IDLE, next_step__in=steps).order_by("-active_at")
    leaving = {task.workflow_step_id: (task, task.next_step) for task in waiting if task.next_step}
    for first in leaving:
        ring = [first]
        while (following := leaving[ring[-1]][1].pk) in leaving and following not in ring:
            ring.append(following)
        if following == first:
            return [leaving[step_id] for step_id in ring]
    return []


def _next_for(step: WorkflowStep, moved: set[str]) -> Task | None:
    if not has_room(step):
        return None
    blockers = Task.objects.on_board().unfinished().filter(blocked=OuterRef("pk"))
    ready = Task.objects.on_board().filter(state=TaskState.IDLE, halted=False).exclude(pk__in=moved)
    if waiting := ready.filter(next_step=step).order_by("active_at").first():
        return waiting
    if not (step.wip_limit and step.pull_from_step):
        return None
    return (cards_of(step.pull_from_step) & ready).exclude(Exists(blockers)).order_by("position").first()


def _advance(task: Task, step: WorkflowStep) -> None:
    """The workflow moves the task, with nobody there to be told of a refusal."""
    if _enter(task, step):
        start_automatically(task)


def start_automatically(task: Task) -> None:
    """A turn that no person asked for. There are only so many in a row."""
    if task.approval_reason:  # no turn starts, and the person must still see why it waits
        running.hold(task, task.approval_reason, task.approval_code)
    elif task.automatic_turns >= MAX_AUTOMATIC_TURNS:
        running.hold(
            task, f"It has had {MAX_AUTOMATIC_TURNS} turns in a row without you, and may be in a loop.", "loop"
        )
    else:
        store(task, automatic_turns=task.automatic_turns + 1)
        running.start_or_hold(task)


def tell_parent(parent: Task, text: str, **data: object) -> None:
    """A parent that a person stopped or finished, or that failed, is not woken: it gets this when it is resumed."""
    session = parent.latest_session
    asleep = session and session.state in (SessionState.STOPPED, SessionState.FAILED, SessionState.INTERRUPTED)
    deliver(parent, text, wake=not asleep and Task.objects.unfinished().filter(pk=parent.pk).exists(), **data)


def deliver(task: Task, text: str, *, wake: bool = True, **data: object) -> None:
    """A message that no person wrote. It stays unsent while the task is held."""
    if (
        task.messages.filter(type=MessageType.USER, status__in=(Status.QUEUED, Status.UNSENT)).count() >= MAX_UNREAD
        and "subtasks" not in data
    ):
        raise Conflict(f"{MAX_UNREAD} messages are waiting for that task already. Send no more until it has answered.")
    if task.latest_session is None:
        running.require_profile(task)
    add_message(task.latest_session or session_for(task), MessageType.USER, text, status=Status.UNSENT, data=data)
    if not wake:
        return
    if (step := step_for_message(task)) and has_room(step) and not task.approval_reason:
        due = task.prompt_due
        _enter(task, step, own_profile=task.profile_repicked, keep_context=True)
        store(task, prompt_due=due)
    start_automatically(task)


def _enter(task: Task, step: WorkflowStep, *, own_profile: bool = False, keep_context: bool = False) -> bool:
    """Put the task in the step, and say whether the step asks for a new turn."""
    before, actions = (task.active_profile, task.planning, task.step_mode), step.actions("on_enter")
    put_in(task, step, own_profile=own_profile)
    if "reset_agent_context" in actions and not keep_context:
        reset_context(task)
    running.release_blocked(task)
    already_at_it = task.busy and not step.prompt and before == (task.active_profile, task.planning, task.step_mode)
    wants_turn = step.starts_agent and not already_at_it
    store(task, prompt_due=wants_turn or bool(step.prompt) or not task.latest_session_id)
    return wants_turn
