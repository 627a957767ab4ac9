"""What keeps a task's next turn from starting. Every turn is checked when it is queued, claimed and sent."""

from django.utils import timezone

from kandev.core.records import store
from kandev.errors import Refusal
from kandev.tasks import limits, rights
from kandev.tasks.lifecycle import Event
from kandev.tasks.models import Approval, ApprovalKind, ApprovalStatus, Task
from kandev.tasks.next_turn import next_turn


def check(task: Task) -> Event:
    """Update the approvals of a task with a queued prompt, and return `QUEUE`, `BLOCK` or `REQUIRE_APPROVAL`."""
    if review_rights(task):
        withdraw_limit_approvals(task)
        return Event.REQUIRE_APPROVAL
    if reason := limits.loop_reason(task):
        return _require(task, ApprovalKind.LOOP, reason)
    if reason := limits.take_agent_start(task):
        return _require(task, ApprovalKind.COUNT, reason)
    if task.blockers.on_board().unfinished().exists():
        withdraw_limit_approvals(task)
        return Event.BLOCK
    if reason := limits.budget_reason(task):
        return _require(task, ApprovalKind.BUDGET, reason)
    # A task that is under way fails instead, when it is claimed.
    if not task.busy and (reason := _why_no_profile(task)):
        return _require(task, ApprovalKind.REFUSED, reason)
    withdraw_limit_approvals(task)
    return Event.QUEUE


def review_rights(task: Task) -> bool:
    """Return whether the task would gain unapproved rights. Approvals that are no longer needed are withdrawn."""
    remaining = False
    for approval in task.approvals.pending().filter(kind=ApprovalKind.RIGHTS):
        reason = rights.remaining_gain(task, approval)
        remaining |= bool(reason)
        if not reason:
            withdraw(approval)
        elif reason != approval.reason:
            store(approval, reason=reason)
    return remaining


def withdraw_limit_approvals(task: Task, *, but: ApprovalKind | None = None) -> None:
    """Withdraw the approvals that limits raised for a waiting turn.

    An approval of rights stays until it is given or no longer needed.
    """
    for approval in task.approvals.holding().exclude(kind__in=(ApprovalKind.RIGHTS, but or "")):
        withdraw(approval)


def withdraw(approval: Approval) -> None:
    store(approval, status=ApprovalStatus.WITHDRAWN, decided_at=timezone.now())


def _require(task: Task, kind: ApprovalKind, reason: str) -> Event:
    withdraw_limit_approvals(task, but=kind)
    approval, _ = task.approvals.get_or_create(kind=kind, status=ApprovalStatus.PENDING, defaults={"reason": reason})
    if approval.reason != reason:
        store(approval, reason=reason)
    return Event.REQUIRE_APPROVAL


def _why_no_profile(task: Task) -> str:
    try:
        next_turn(task).usable_profile()
    except Refusal as refusal:
        return refusal.message
    return ""
