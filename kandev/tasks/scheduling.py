"""Asks for turns, and keeps a task's state in line with its prompts, requests, approvals and blockers.

These only write the database, inside the caller's transaction. The runner acts on it.
"""

from django.utils import timezone

from kandev.accounts.models import User
from kandev.core.records import store
from kandev.errors import Conflict
from kandev.sessions import messages, prompts
from kandev.tasks import activity, gates, lifecycle, notifying, opening, plans
from kandev.tasks.lifecycle import ACTIVE, AT_REST, GIT_WORK, Event
from kandev.tasks.models import ActivityKind, PendingReport, Task, TaskState
from kandev.tasks.next_turn import next_turn
from kandev.tasks.sessions import session_for


def locked(task: Task) -> Task:
    """Reload the task, and lock its row until the transaction ends."""
    try:
        return Task.objects.select_for_update().get(pk=task.pk)
    except Task.DoesNotExist:
        raise task.deleted_error() from None


def require_on_board(task: Task) -> None:
    if task.archived:
        raise Conflict("This task is archived. Unarchive it first.", code="archived")


def note_person(user: User, task: Task) -> None:
    """Record that a person asked for a turn, which resets the limits on unattended work. This approves no rights."""
    require_on_board(task)
    activity.record(task, ActivityKind.ACTED, user=user)


def note_automatic_turn(task: Task) -> None:
    """Record that an agent or the workflow asked for a turn. Such turns in a row are limited."""
    if task.state != TaskState.AWAITING_APPROVAL:
        activity.record(task, ActivityKind.AUTOMATIC_TURN)


def start(task: Task, user: User | None = None) -> None:
    """Start, retry or resume the task in its step. Raises a refusal if it has no usable profile."""
    next_turn(task).usable_profile()
    opening.queue_opening(task, user)
    settle(task)


def settle(task: Task, *, released: bool = False, notify: bool = True) -> None:
    """Reload the task, and update its state to match its prompts, requests, approvals and blockers.

    Call it after changing any of them. A claimed task stays `running`, with or without a turn, until the runner has
    `released` it.
    """
    task.refresh_from_db(from_queryset=Task.objects.select_related("latest_session"))
    if task.archived or task.state in GIT_WORK:
        return
    session = task.latest_session
    asking = bool(session and task.state not in (TaskState.QUEUED, TaskState.FAILED))
    if session and asking and messages.blocking_requests(session).exists():
        if session.current_turn_id or released or task.state != TaskState.RUNNING:
            lifecycle.apply(task, Event.ASK)
    elif session and session.current_turn_id:
        lifecycle.apply(task, Event.ANSWER)
    elif task.state != TaskState.RUNNING or released:
        _settle_between_turns(task, notify)


def _settle_between_turns(task: Task, notify: bool) -> None:
    if queued := list(prompts.queued(task)):
        opening.refresh_step_prompt(task, queued)
        _wait_for_turn(task, gates.check(task), notify)
        return
    gates.review_rights(task)
    gates.withdraw_limit_approvals(task)
    if task.latest_session and task.state != TaskState.FAILED and messages.open_requests(task.latest_session).exists():
        lifecycle.apply(task, Event.ASK)
    elif task.state not in AT_REST:
        lifecycle.apply(task, Event.FINISH if task.state in ACTIVE else Event.CANCEL)


def _wait_for_turn(task: Task, event: Event, notify: bool) -> None:
    if event == Event.QUEUE and task.state != TaskState.QUEUED:
        # A task that is under way gets its session when it is claimed.
        session = task.latest_session if task.busy and task.latest_session else session_for(task)
        store(session, queued_at=timezone.now(), ending="", error="", error_code="")
    if not lifecycle.apply(task, event):
        return
    plans.withdraw_plan(task)
    if task.next_step_id:
        store(task, next_step=None)
    if task.parent_id:
        PendingReport.objects.get_or_create(task=task)
    if event == Event.REQUIRE_APPROVAL and notify:
        notifying.approval_required(task)
