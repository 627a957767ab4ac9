"""Start, approve and stop. These only write the database; the runner acts on what it finds there."""

from typing import Any, NamedTuple

from django.db import transaction

from kandev.board.models import ProfileSource, Task, TaskState
from kandev.conversations import messages
from kandev.conversations.models import BUSY, Message, MessageType, Session, SessionState, Status
from kandev.conversations.states import end_session, set_state, settle, store
from kandev.errors import Conflict, Refusal
from kandev.tasks import limits, profile_choice
from kandev.tasks.sessions import session_for
from kandev.tasks.steps import put_in

CONTINUE = "Continue where you left off."


class Prompt(NamedTuple):
    text: str
    data: dict[str, Any]


def locked(task: Task) -> Task:
    """The task as it is now, held until the transaction ends."""
    return Task.objects.select_for_update().get(pk=task.pk)


def require_on_board(task: Task) -> None:
    if task.archived:
        raise Conflict("This task is archived. Unarchive it first.", code="archived")


def attend(task: Task) -> None:
    """A person acts on the task, which is all the approval that it needs."""
    require_on_board(task)
    store(task, approval_reason="", automatic_turns=0)


@transaction.atomic
def start_task(task: Task, *, stay: bool = False) -> Task:
    """A person starts, retries or resumes the task. Unless it is to `stay`, one from an earlier step moves up."""
    task = locked(task)
    if task.busy:
        raise Conflict("This task is already running. Send it a message, or stop it first.", code="already_running")
    attend(task)
    start = task.workflow_step.workflow.start_step()
    if not stay and task.workflow_step.position < start.position:
        # Starting uses the profile that was picked, or that was stored when an agent created the task.
        put_in(task, start, own_profile=task.agent_made or task.profile_source == ProfileSource.EXPLICIT)
    begin(task)
    return task


@transaction.atomic
def approve_task(task: Task) -> Task:
    task = locked(task)
    if task.state != TaskState.AWAITING_APPROVAL:
        raise Conflict("This task is not waiting for approval.", code="not_waiting")
    return start_task(task, stay=True)


def start_unattended(task: Task) -> Task:
    """An agent starts the task, so the limits apply."""
    if reason := task.approval_reason or limits.auto_start_hold(task):
        hold(task, reason)
    else:
        store(task, agent_started=True)
        begin(task)
    return task


def hold(task: Task, reason: str) -> None:
    store(task, state=TaskState.AWAITING_APPROVAL.value, approval_reason=reason)


def begin(task: Task, prompt: Prompt | None = None) -> None:
    """Queue a prompt, or what comes next, unless it has to wait for other tasks."""
    require_profile(task)
    if task.blockers.on_board().unfinished().exists():
        store(task, state=TaskState.BLOCKED.value)
        return
    if prompt is None:
        _go_on(task)
    elif not task.messages.filter(type=MessageType.USER, status=Status.QUEUED, text=prompt.text).exists():
        queue_prompt(task, prompt.text, **prompt.data)


def release_blocked(blocker: Task) -> None:
    """Start what waited for this task and for nothing else that is unfinished."""
    for waiting in blocker.blocked.filter(state=TaskState.BLOCKED, archived_at=None):
        begin_or_hold(waiting)


def begin_or_hold(task: Task, prompt: Prompt | None = None) -> None:
    """As `begin`, where nobody is there to be told of a refusal: the task then waits for a person, and says why."""
    try:
        with transaction.atomic():
            begin(task, prompt)
    except Refusal as refusal:
        task.refresh_from_db()
        hold(task, refusal.message)


def require_profile(task: Task) -> None:
    if task.active_profile is None:
        choice = profile_choice.choose_for_person(task.workflow_step, None)
        profile_choice.require_for_person(choice)
        store(task, **profile_choice.as_task_fields(choice))
    assert task.active_profile
    task.active_profile.require_usable()


def queue_prompt(task: Task, text: str, **data: Any) -> Message:
    """During a turn the prompt waits for the next one, and which session takes it is settled then."""
    session = _session_to_queue_on(task)
    message = messages.add_message(session, MessageType.USER, text, status=Status.QUEUED, data=data)
    if session.state == SessionState.NEEDS_INPUT:
        settle(session)
    return message


@transaction.atomic
def stop_task(task: Task) -> Task:
    """End the agent's turn and its process, call off a start that waits, or dismiss a failure."""
    task = locked(task)
    session = task.latest_session
    if session and session.state in (*BUSY, SessionState.IDLE):
        session.task = task
        end_session(session, SessionState.STOPPED)
    elif task.state in (TaskState.BLOCKED, TaskState.AWAITING_APPROVAL, TaskState.FAILED):
        store(task, state=TaskState.IDLE.value)
    return task


def task_prompt(task: Task) -> Prompt:
    return Prompt(task.description.strip() or task.title, {"from_task": task.creator_id} if task.creator_id else {})


def _go_on(task: Task) -> None:
    """Queue the prompt whose turn failed and what never reached the agent, else the task's, else a nudge."""
    prompts = task.messages.filter(type=MessageType.USER)
    last_sent = prompts.filter(status=Status.SENT).last()
    unsent = list(prompts.filter(status=Status.UNSENT, place__gt=last_sent.place if last_sent else 0))
    failed = task.latest_session and task.latest_session.state == SessionState.FAILED
    if last_sent and failed and not last_sent.data.get("finished"):
        queue_prompt(task, last_sent.text, **last_sent.data)
    elif not unsent:
        prompt = Prompt(CONTINUE, {}) if last_sent else task_prompt(task)
        queue_prompt(task, prompt.text, **prompt.data)
    for message in unsent:
        session = _session_to_queue_on(task)
        moved = {"session_id": session.pk, "status": Status.QUEUED, "place": messages.tick()}
        messages.change_messages(session, prompts.filter(pk=message.pk), **moved)


def _session_to_queue_on(task: Task) -> Session:
    session = task.latest_session
    if session is None or session.state not in BUSY:
        session = session_for(task)
        set_state(session, SessionState.QUEUED, error="", error_code="")
    return session
