"""Records what happens to a task, and derives facts about the task from that."""

from datetime import datetime
from typing import Any

from django.db.models import Max, OuterRef, Q, QuerySet, Subquery, Value
from django.db.models.functions import Coalesce

from kandev.sessions.messages import next_revision
from kandev.tasks.models import Activity, ActivityKind, Task

ACTED, MOVED = ActivityKind.ACTED, ActivityKind.MOVED


def record(task: Task, kind: ActivityKind, **fields: Any) -> None:
    task.activity.create(kind=kind, **fields)


def entered_step_at(task: Task) -> datetime:
    return task.activity.filter(kind=MOVED).values_list("created_at", flat=True).last() or task.created_at


def was_started(task: Task) -> bool:
    """Return whether a person has acted on the task, or an agent has started it within the limit."""
    return task.activity.filter(kind__in=(ACTED, ActivityKind.AGENT_STARTED)).exists()


def automatic_turns(task: Task) -> int:
    """Count the turns requested since a person last acted on the task."""
    acted = Activity.objects.filter(task=task, kind=ACTED).order_by("-id").values("id")[:1]
    return task.activity.filter(kind=ActivityKind.AUTOMATIC_TURN, id__gt=Coalesce(Subquery(acted), 0)).count()


def is_step_complete(task: Task) -> bool:
    """Return whether the agent has signalled that the step is complete, with no move or person's action since."""
    return _is_latest(task, ActivityKind.SIGNALLED, Q(kind__in=(MOVED, ACTED)))


def keeps_picked_profile(task: Task) -> bool:
    """Return whether a profile was picked since a step last set its own. If so, a message does not apply a step's."""
    return _is_latest(task, ActivityKind.PROFILE_PICKED, Q(kind=MOVED, profile_id__gt=""))


def not_halted(tasks: QuerySet[Task]) -> QuerySet[Task]:
    """Exclude tasks that were stopped with their tree, until they are moved or a person acts on them."""
    latest = Activity.objects.filter(task=OuterRef("pk"), kind__in=(ActivityKind.HALTED, MOVED, ACTED)).order_by("-id")
    kind = Coalesce(Subquery(latest.values("kind")[:1]), Value(""))
    return tasks.alias(latest_kind=kind).exclude(latest_kind=ActivityKind.HALTED)


def untouched_since(tasks: QuerySet[Task], time: datetime) -> QuerySet[Task]:
    return tasks.filter(created_at__lt=time).exclude(activity__created_at__gte=time)


def reset_context(task: Task) -> None:
    """Record a context reset.

    A step with its own profile resets only that profile, so the task's own keeps its context.
    """
    record(task, ActivityKind.CONTEXT_RESET, profile_id=task.step_profile_id or "", sequence=next_revision())


def context_start(task: Task, profile_id: str) -> int:
    """Return the message sequence number after which this profile is given the conversation."""
    resets = task.activity.filter(kind=ActivityKind.CONTEXT_RESET, profile_id__in=("", profile_id))
    return int(resets.aggregate(latest=Max("sequence"))["latest"] or 0)


def _is_latest(task: Task, kind: ActivityKind, undone_by: Q) -> bool:
    return task.activity.filter(Q(kind=kind) | undone_by).values_list("kind", flat=True).last() == kind
