"""Ends a task's work early: a stop, a failure, or a pause after which it goes on."""

from django.db import transaction

from kandev.core.records import store
from kandev.sessions import messages, prompts
from kandev.sessions.ending import end_agent
from kandev.sessions.models import Ending, PromptKind, Session, Status
from kandev.sessions.prompts import OPENINGS
from kandev.tasks import gates, lifecycle, notifying, plans
from kandev.tasks.lifecycle import GIT_WORK, Event
from kandev.tasks.models import Task
from kandev.tasks.opening import CONTINUE
from kandev.tasks.scheduling import locked, settle


@transaction.atomic
def stop_task(task: Task, *, keep_idle: bool = False) -> Task:
    """End the agent's turn and its process, cancel a pending start, or dismiss a failure or a plan.

    With `keep_idle`, a session that had finished its turn is not marked as stopped.
    """
    task = locked(task)
    end_session(task, "" if keep_idle and not task.busy else Ending.STOPPED)
    plans.withdraw_plan(task)
    call_off(task)
    if task.state not in GIT_WORK:
        lifecycle.apply(task, Event.CANCEL)
    return task


def fail(task: Task, ending: Ending, *, error: str, code: str) -> None:
    """Mark the task as failed, after an agent error or an interruption. No prompt is resent automatically."""
    session = task.latest_session
    assert session
    session.task = task
    end_agent(session, ending, error=error, code=code)
    _withdraw_questions(session)
    call_off(task)
    if task.state not in GIT_WORK and lifecycle.apply(task, Event.FAIL):
        notifying.failed(task, interrupted=ending == Ending.INTERRUPTED)


def suspend(task: Task, ending: str = "") -> None:
    """End the agent for a pause or a budget. Prompts and questions stay, and the cancelled turn continues first."""
    session = task.latest_session
    assert session
    session.task = task
    was_in_turn = bool(session.current_turn_id)
    end_agent(session, ending)
    if was_in_turn:
        behind = list(prompts.queued(task))
        prompts.add(task, PromptKind.CONTINUE, CONTINUE)
        prompts.queue_last(task, behind)
    requeue(task)


def requeue(task: Task) -> None:
    """Put a claimed task back in the queue, at its old position."""
    assert task.latest_session
    queued_at = task.latest_session.queued_at
    settle(task, released=True)
    store(task.latest_session, queued_at=queued_at)


def end_session(task: Task, ending: str) -> None:
    """End the agent of the task's latest session, unless that has been done."""
    if session := task.latest_session:
        session.task = task
        if not session.ending:
            end_agent(session, ending)
        _withdraw_questions(session)


def call_off(task: Task) -> None:
    """Mark the task's queued prompts as unsent until it is started again. A first start is simply undone."""
    if task.latest_session_id is None and not prompts.waiting(task).exclude(kind__in=OPENINGS).exists():
        prompts.change(task, prompts.queued(task).filter(kind__in=OPENINGS), status=Status.CANCELLED)
    prompts.change(task, prompts.queued(task), status=Status.UNSENT)
    gates.withdraw_limit_approvals(task)


def _withdraw_questions(session: Session) -> None:
    messages.change_messages(session, messages.tool_questions(session), status=Status.CANCELLED)
