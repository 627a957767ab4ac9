"""Claims the queued turns that may start now. A claim is a driver's right to run a session."""

from dataclasses import dataclass, field

from django.db import transaction

from kandev.accounts.models import User
from kandev.agents.models import AgentProfile
from kandev.core.live.between_processes import NUMBER
from kandev.errors import Refusal
from kandev.preferences.models import UserSettings
from kandev.preferences.services import limits_of
from kandev.runner.models import Lease
from kandev.sessions.models import Ending, Session
from kandev.tasks import lifecycle, reports, stopping
from kandev.tasks.lifecycle import Event
from kandev.tasks.models import Task, TaskState
from kandev.tasks.scheduling import settle
from kandev.tasks.sessions import session_for


class Lost(Exception):
    """The session was stopped or replaced, so its driver may no longer write to it."""


@dataclass(frozen=True)
class Claim:
    session: Session  # as it was when claimed
    epoch: int
    profile: AgentProfile = field(compare=False)  # likewise, which is what the session's record says

    def current(self) -> Session:
        """Reload the session with its task. Raises `Lost` if the claim is no longer valid."""
        sessions = Session.objects.select_related("task", "agent_profile")
        if session := sessions.filter(pk=self.session.pk, epoch=self.epoch).first():
            session.task.latest_session = session
            return session
        raise Lost

    def check(self) -> None:
        """Raise `Lost` if the claim is no longer valid. Much cheaper than `current`."""
        if not Session.objects.filter(pk=self.session.pk, epoch=self.epoch).exists():
            raise Lost


def claim_turns(at_most: int | None = None) -> list[Claim]:
    """Claim queued turns, oldest first, up to each user's limit. `at_most` caps the newly leased tasks per user."""
    queued = Task.objects.filter(state=TaskState.QUEUED)
    claims: list[Claim] = []
    reports.report_subtasks()
    _pause()
    if not queued.exists():
        return claims
    with transaction.atomic():
        for owner in User.objects.filter(pk__in=queued.values("owner")):
            working = Task.objects.filter(state=TaskState.RUNNING, owner=owner).count()
            limits = limits_of(owner)
            room = 0 if limits.agents_paused else max(limits.max_running_agents - working, 0)
            in_order = queued.filter(owner=owner).order_by("latest_session__queued_at")
            due = list(in_order[:room])
            leases = dict(Lease.objects.filter(task__in=due).values_list("task", "runner"))
            # A task whose agent runs in another process is left to that process, and keeps its slot.
            ours = [task for task in due if leases.get(task.pk) == NUMBER]
            free = [task for task in due if task.pk not in leases][:at_most]
            claims += filter(None, map(_claim, ours + free))
    return claims


@transaction.atomic
def release(task_id: str) -> None:
    """Release the task's lease after its agent has exited, unless this runner has claimed the task again."""
    Lease.objects.filter(task=task_id, runner=NUMBER).exclude(task__state=TaskState.RUNNING).delete()


def _pause() -> None:
    """Put the working agents of a user who has paused back in the queue, where they keep their place."""
    paused = UserSettings.objects.filter(agents_paused=True).values("user")
    working = Task.objects.filter(state=TaskState.RUNNING, owner__in=paused)
    if not working.exists():
        return
    with transaction.atomic():
        for task in working:
            stopping.suspend(task)


def _claim(task: Task) -> Claim | None:
    settle(task)  # a budget may have been spent, or a blocker reopened, while it was queued
    if task.state != TaskState.QUEUED:
        return None
    try:
        session = session_for(task)
    except Refusal as refusal:
        stopping.fail(task, Ending.FAILED, error=refusal.message, code=refusal.code)
        return None
    lifecycle.apply(task, Event.CLAIM)
    Lease.objects.get_or_create(task=task, defaults={"runner": NUMBER})
    return Claim(session, session.epoch, session.agent_profile)
