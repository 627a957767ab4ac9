"""Spend per task with its descendants, and per day. Only what agents report can be counted."""

from django.db import transaction

from kandev.preferences.models import UserSettings
from kandev.preferences.services import limits_of
from kandev.sessions.models import IN_TURN, Session
from kandev.sessions.states import store
from kandev.tasks import running
from kandev.tasks.limit_rule import budget_hold
from kandev.tasks.models import Task
from kandev.usage import ledger


def hold_reason(task: Task) -> str:
    limits = limits_of(task.owner)
    if limits.task_budget_usd is None and limits.daily_budget_usd is None:
        return ""
    return budget_hold(
        family=ledger.spent_by_tree(task.tree_id),
        tree_budget=limits.task_budget_usd,
        today=ledger.spent_today(task.owner_id),
        daily_budget=limits.daily_budget_usd,
        allowance=max(Task.objects.in_tree(task.tree_id).values_list("allowance_usd", flat=True)),
    )


@transaction.atomic
def enforce(spender: Task) -> None:
    """After a usage report: end each of this user's turns that is now past a budget. The work is kept."""
    limits = limits_of(spender.owner)
    if limits.task_budget_usd is None and limits.daily_budget_usd is None:
        return
    for session in Session.objects.filter(state__in=IN_TURN, task__owner=spender.owner).select_related("task__owner"):
        if reason := hold_reason(session.task):
            running.interrupt(session, reason, code="budget")


def extension(limits: UserSettings) -> float | None:
    """How much more an approval allows: as much again as the smaller budget."""
    return min((usd for usd in (limits.task_budget_usd, limits.daily_budget_usd) if usd is not None), default=None)


def allow_more(task: Task) -> None:
    """A person approves going on, so the task's family may spend past the budget."""
    if more := extension(limits_of(task.owner)):
        store(task, allowance_usd=ledger.spent_by_tree(task.tree_id) + more)
