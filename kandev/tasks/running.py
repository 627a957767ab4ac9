"""Turns: starting, queueing and stopping them. These only write the database, and the runner acts on it."""

from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from kandev.errors import Conflict, Refusal
from kandev.notifications import outbox, wording
from kandev.notifications.models import Event
from kandev.sessions import messages
from kandev.sessions.models import BUSY, IN_TURN, Message, MessageType, Session, SessionState, Status
from kandev.sessions.states import end_session, set_state, settle, store
from kandev.tasks import limits, profile_choice
from kandev.tasks.models import Task, TaskState
from kandev.tasks.sessions import session_for

CONTINUE = "Continue where you left off."
TASK_PROMPT = "{{task_prompt}}"


def locked(task: Task) -> Task:
    """The task as it is now, held until the transaction ends."""
    return Task.objects.select_for_update().get(pk=task.pk)


def require_on_board(task: Task) -> None:
    if task.archived:
        raise Conflict("This task is archived. Unarchive it first.", code="archived")


def attend(task: Task) -> None:
    """A person acts on the task, which is all the approval that it needs."""
    require_on_board(task)
    store(
        task,
        approval_reason="",
        approval_code="",
        halted=False,
        automatic_turns=0,
        attended=True,
        active_at=timezone.now(),
    )


@transaction.atomic
def start_in_place(task: Task) -> Task:
    """A person starts, retries or resumes the task in the step where it is."""
    task = locked(task)
    if task.busy:
        raise Conflict("This task is already running. Send it a message, or stop it first.", code="already_running")
    attend(task)
    begin(task)
    return task


def start_unattended(task: Task) -> Task:
    """An agent or the workflow starts the task, so the limits apply."""
    if task.approval_reason:
        hold(task, task.approval_reason, task.approval_code)
    elif reason := limits.auto_start_hold(task):
        hold(task, reason, "count")
    else:
        store(task, agent_started=task.agent_started or not task.attended)
        begin(task)
    return task


def start_or_hold(task: Task) -> None:
    """As `start_unattended`, where nobody is there to be told of a refusal: the task waits, and says why."""
    try:
        with transaction.atomic():
            start_unattended(task)
    except Refusal as refusal:
        task.refresh_from_db()
        hold(task, refusal.message, "refused")


def hold(task: Task, reason: str, code: str) -> None:
    """Its next turn waits for a person. One that is running goes on, and the task is held when the next is claimed."""
    if task.approval_code == "rights":  # approving starts the task, so nothing may hide that it gains rights
        reason, code = task.approval_reason, task.approval_code
    state = task.state if task.busy else TaskState.AWAITING_APPROVAL.value
    if state != task.state:
        outbox.notify(task, Event.MEETS_LIMIT, wording.held(code))
    store(task, state=state, approval_reason=reason, approval_code=code, report_due=bool(task.parent_id))


def interrupt(session: Session, reason: str, code: str) -> None:
    """End the session's turn, or call off the one that it has queued, and hold its task."""
    if session.state in IN_TURN:
        messages.add_message(session, MessageType.WARNING, f"{reason} The turn was cancelled.", data={"code": code})
    end_session(session, SessionState.STOPPED)
    hold(session.task, reason, code)


def begin(task: Task) -> None:
    """Queue what the agent is to get next, unless the task has to wait for others."""
    require_profile(task)
    if not task.busy and task.blockers.on_board().unfinished().exists():
        store(
            task,
            state=TaskState.BLOCKED.value,
            report_due=task.report_due or bool(task.parent_id and task.state != TaskState.BLOCKED),
        )
    else:
        _go_on(task)


def release_blocked(blocker: Task) -> None:
    """Start what waited for this task and for nothing else that is unfinished."""
    for waiting in blocker.blocked.filter(state=TaskState.BLOCKED, archived_at=None):
        start_or_hold(waiting)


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


def unsent(task: Task) -> QuerySet[Message]:
    return task.messages.filter(type=MessageType.USER, status=Status.UNSENT)


def make_way_for_message(task: Task) -> None:
    """What is unsent goes before a person's new message. After a stop, that replaces their own and the step's."""
    session = task.latest_session
    if session and session.state == SessionState.STOPPED:
        replaced = ~Q(data__has_any_keys=["from_task", "subtasks"]) | Q(data__has_key="step")
        messages.change_messages(session, unsent(task).filter(replaced), status=Status.SET_ASIDE)
    _queue_unsent(task)


@transaction.atomic
def stop_task(task: Task, *, keep_idle: bool = False) -> Task:
    """End the agent's turn and its process, call off a start that waits, or dismiss a failure or a plan.

    With `keep_idle`, a session that had finished its turn is not marked as stopped.
    """
    task = locked(task)
    session = task.latest_session
    if task.plan_ready:
        store(task, plan_ready=False)
    if session and session.state in (*BUSY, SessionState.IDLE):
        session.task = task
        stays_idle = keep_idle and session.state == SessionState.IDLE
        end_session(session, SessionState.IDLE if stays_idle else SessionState.STOPPED)
    elif task.state in (TaskState.BLOCKED, TaskState.AWAITING_APPROVAL, TaskState.FAILED):
        store(task, state=TaskState.IDLE.value)
    return task


def step_prompt(task: Task) -> str:
    """The workflow's prompt, then the step's around the task's own."""
    step = task.workflow_step
    parts = (step.workflow.prompt.strip(), step.prompt.strip() or TASK_PROMPT)
    return "\n\n".join(part.replace(TASK_PROMPT, _own_prompt(task)) for part in parts if part)


def _own_prompt(task: Task) -> str:
    return task.description.strip() or task.title


def _queue_step_prompt(task: Task) -> None:
    # It replaces the prompt of a step that the task left before its turn began.
    if session := task.latest_session:
        stale = task.messages.filter(status__in=(Status.QUEUED, Status.UNSENT), data__has_key="step")
        messages.change_messages(session, stale, status=Status.CANCELLED)
    origin = {"from_task": task.creator_id} if task.creator_id else {}
    text = step_prompt(task)
    queue_prompt(task, text, step=task.workflow_step.name, by_workflow=text != _own_prompt(task), **origin)


def withdraw_step_prompt(task: Task) -> None:
    """The task has left the step before its turn began. Messages that wait still go."""
    if session := task.latest_session:
        session.task = task
        asked = messages.queued_prompts(session).filter(data__has_key="step")
        if messages.change_messages(session, asked, status=Status.CANCELLED):
            settle(session)
            store(task, prompt_due=task.prompt_due or not task.messages.filter(status=Status.SENT).exists())


def prompts_on_start(task: Task) -> list[str]:
    """What the agent would get if the task were started now."""
    opening = _opening(task)
    texts = unsent(task).values_list("text", flat=True)
    if opening == TASK_PROMPT:
        return [step_prompt(task), *texts.exclude(data__has_key="step")]
    first = opening.text if isinstance(opening, Message) else opening
    return [*filter(None, [first]), *texts]


def _opening(task: Task) -> Message | str:
    """What goes before the unsent messages: the step's prompt, the one whose turn failed, a nudge, or nothing."""
    last_sent = task.messages.filter(type=MessageType.USER, status=Status.SENT).last()
    failed = task.latest_session and task.latest_session.state == SessionState.FAILED
    if task.prompt_due or not (last_sent or unsent(task).exists()):
        return TASK_PROMPT
    if last_sent and failed and not last_sent.data.get("finished"):
        return last_sent
    return "" if unsent(task).exists() else CONTINUE


def _go_on(task: Task) -> None:
    opening = _opening(task)
    if isinstance(opening, Message):
        queue_prompt(task, opening.text, **opening.data)
        messages.finish_prompt(opening, "retried")
    elif opening == TASK_PROMPT:
        _queue_step_prompt(task)
    elif opening:
        queue_prompt(task, opening)
    _queue_unsent(task)


def _queue_unsent(task: Task) -> None:
    for message in unsent(task):
        session = _session_to_queue_on(task)
        moved = {"session_id": session.pk, "status": Status.QUEUED, "sequence": messages.next_revision()}
        messages.change_messages(session, task.messages.filter(pk=message.pk), **moved)


def _session_to_queue_on(task: Task) -> Session:
    session = task.latest_session
    if session is None or session.state not in BUSY:
        session = session_for(task)
        set_state(session, SessionState.QUEUED, error="", error_code="")
    store(task, prompt_due=False, plan_ready=False, next_step=None, report_due=bool(task.parent_id))
    return session
