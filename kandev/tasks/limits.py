"""Applies the limits on how many tasks and turns agents start, and on what they spend."""

from datetime import date

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from kandev.core.records import store
from kandev.errors import Forbidden
from kandev.preferences.models import UserSettings
from kandev.preferences.services import limits_of
from kandev.sessions.models import Session
from kandev.tasks import activity, limit_rule
from kandev.tasks.lifecycle import ACTIVE
from kandev.tasks.models import Activity, ActivityKind, Approval, Task
from kandev.usage import totals


def require_room_under(creator: Task) -> None:
    limits = limits_of(creator.owner)
    refusal = limit_rule.spawn_refusal(
        depth=creator.depth + 1,
        max_depth=limits.max_spawn_depth,
        tree_size=Task.objects.filter(root_id=creator.tree_id).count(),
        max_tree_size=limits.max_spawned_tasks,
    )
    if refusal:
        raise Forbidden(refusal, code="limit_reached")


def take_agent_start(task: Task) -> str:
    """Count the task among those that agents have started in its tree, or say why there is no room for it."""
    if not task.root_id or activity.was_started(task):
        return ""
    started = Activity.objects.filter(task__root_id=task.root_id, kind=ActivityKind.AGENT_STARTED).count()
    reason = limit_rule.count_reason(started=started, max_started=limits_of(task.owner).max_auto_started_tasks)
    if not reason:
        activity.record(task, ActivityKind.AGENT_STARTED)
    return reason


def loop_reason(task: Task) -> str:
    return limit_rule.loop_reason(automatic_turns=activity.automatic_turns(task))


def budget_reason(task: Task, turn_day: date | None = None) -> str:
    """Return why a budget stops the task, or "".

    A turn that runs past midnight is also checked against its first day.
    """
    limits = limits_of(task.owner)
    if budget_extension(limits) is None:
        return ""
    approvals = Approval.objects.filter(task__in=Task.objects.in_tree(task.tree_id))
    today = timezone.localdate()
    return limit_rule.budget_reason(
        tree=totals.spent_by_tree(task.tree_id),
        tree_budget=limits.task_budget_usd,
        today=max(totals.spent_on(day, task.owner_id) for day in {today, turn_day or today}),
        daily_budget=limits.daily_budget_usd,
        allowance=approvals.aggregate(most=Max("allowance_usd"))["most"] or 0,
    )


def budget_extension(limits: UserSettings) -> float | None:
    """Return how much more an approval allows the task tree to spend: the amount of the smaller budget."""
    return min((usd for usd in (limits.task_budget_usd, limits.daily_budget_usd) if usd is not None), default=None)


@transaction.atomic
def enforce_budgets(spender: Task) -> None:
    """After a usage report: have the runner cancel each of this user's turns that is now past a budget.

    The turn stays open until its agent answers, since many report their cost just before they finish.
    """
    if budget_extension(limits_of(spender.owner)) is None:
        return
    sessions = Session.objects.filter(task__owner=spender.owner, task__state__in=ACTIVE, current_turn__cancel_reason="")
    for session in sessions.select_related("task__owner", "current_turn"):
        assert session.current_turn
        if reason := budget_reason(session.task, session.current_turn.day):
            store(session.current_turn, cancel_reason=reason)
            session.announce("updated")
