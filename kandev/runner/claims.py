"""Which queued turns may start now, and what a driver holds while it runs one."""

from dataclasses import dataclass

from django.db import transaction

from kandev.accounts.models import User
from kandev.conversations import messages
from kandev.conversations.models import WORKING, MessageType, Session, SessionState, Status
from kandev.conversations.states import end_session, set_state
from kandev.errors import Refusal
from kandev.preferences.models import UserSettings
from kandev.preferences.services import limits_of
from kandev.tasks import budgets, family, running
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


def claim_turns() -> list[Claim]:
    """Start what each user's limit has room for, first in first out."""
    queued = Session.objects.filter(state=SessionState.QUEUED)
    claims: list[Claim] = []
    family.report_subtasks()
    _pause()
    if not queued.exists():
        return claims
    with transaction.atomic():
        for owner in User.objects.filter(pk__in=queued.values("task__owner")):
            working = Session.objects.filter(state__in=WORKING, task__owner=owner).count()
            limits = limits_of(owner)
            room = 0 if limits.agents_paused else max(limits.max_running_agents - working, 0)
            claims += filter(None, map(_claim, queued.filter(task__owner=owner).order_by("queued_at")[:room]))
    return claims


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
                    session, session.messages.filter(pk=pk), status=Status.QUEUED, place=messages.tick()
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
    return Claim(session, session.epoch)
