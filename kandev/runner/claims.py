"""Which queued turns may start now, and what a driver holds while it runs one."""

from dataclasses import dataclass

from django.db import transaction

from kandev.accounts.models import User
from kandev.core.live.between_processes import NUMBER
from kandev.errors import Refusal
from kandev.preferences.models import UserSettings
from kandev.preferences.services import limits_of
from kandev.sessions import messages
from kandev.sessions.models import WORKING, MessageType, Session, SessionState, Status
from kandev.sessions.states import end_session, set_state
from kandev.tasks import budgets, running, tree
from kandev.tasks.models import Task
from kandev.tasks.sessions import session_for


class Lost(Exception):
    """The session was stopped or replaced, so its driver has no more say."""


@dataclass(frozen=True)
class Claim:
    session: Session  # as it was when claimed
    epoch: int

    def current(self) -> Session:
        """The session as it is now, with its task."""
        sessions = Session.objects.select_related("task", "agent_profile")
        if session := sessions.filter(pk=self.session.pk, epoch=self.epoch).first():
            return session
        raise Lost

    def check(self) -> None:
        """Much cheaper than `current`, for when all that matters is whether the claim holds."""
        if not Session.objects.filter(pk=self.session.pk, epoch=self.epoch).exists():
            raise Lost


def claim_turns(at_most: int | None = None) -> list[Claim]:
    """Start what each user's limit has room for, first in first out, taking on `at_most` so many of their tasks."""
    queued = Session.objects.filter(state=SessionState.QUEUED)
    claims: list[Claim] = []
    tree.report_subtasks()
    _pause()
    if not queued.exists():
        return claims
    with transaction.atomic():
        for owner in User.objects.filter(pk__in=queued.values("task__owner")):
            working = Session.objects.filter(state__in=WORKING, task__owner=owner).count()
            limits = limits_of(owner)
            room = 0 if limits.agents_paused else max(limits.max_running_agents - working, 0)
            due = list(queued.filter(task__owner=owner).select_related("task").order_by("queued_at")[:room])
            # A task whose agent lives in another process is left to that one, and keeps its slot.
            ours = [session for session in due if session.task.runner == NUMBER]
            free = [session for session in due if session.task.runner is None][:at_most]
            claims += filter(None, map(_claim, ours + free))
    return claims


@transaction.atomic
def release(task_id: str) -> None:
    """Its agent has left this process, so any runner may take the task, unless this one has claimed it again."""
    if Session.objects.filter(task=task_id, state__in=WORKING).exists():
        return
    Task.objects.filter(pk=task_id, runner=NUMBER).update(runner=None)


def _pause() -> None:
    """Put the working agents of a user who has paused back in the queue, where they keep their place."""
    paused = UserSettings.objects.filter(agents_paused=True).values("user")
    working = Session.objects.filter(state__in=WORKING, task__owner__in=paused).select_related("task")
    if not working.exists():
        return
    with transaction.atomic():
        for session in working:
            was_in_turn = session.in_turn
            waiting = list(messages.queued_prompts(session).values_list("pk", flat=True))
            end_session(session, SessionState.STOPPED)
            if was_in_turn:
                messages.add_message(
                    session, MessageType.USER, running.CONTINUE, status=Status.QUEUED, data={"paused": True}
                )
            for pk in waiting:
                messages.change_messages(
                    session, session.messages.filter(pk=pk), status=Status.QUEUED, sequence=messages.next_revision()
                )
            set_state(session, SessionState.QUEUED, queued_at=session.queued_at)


def _claim(waiting: Session) -> Claim | None:
    task = waiting.task = running.locked(waiting.task)
    # Every turn passes here, whoever queued it and however long ago.
    if task.approval_reason:
        running.interrupt(waiting, task.approval_reason, task.approval_code)
        return None
    if reason := budgets.hold_reason(task):
        running.interrupt(waiting, reason, "budget")
        return None
    try:
        running.require_profile(task)
        session = session_for(task)
    except Refusal as refusal:
        end_session(waiting, SessionState.FAILED, error=refusal.message, code=refusal.code)
        return None
    set_state(session, SessionState.STARTING)
    Task.objects.filter(pk=task.pk).update(runner=NUMBER)
    return Claim(session, session.epoch)
