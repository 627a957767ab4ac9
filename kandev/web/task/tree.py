"""The tree of a task's descendants, in one query for each generation and five more."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Exists, OuterRef, Prefetch, Q, Subquery, Sum

from kandev.accounts.models import User
from kandev.sessions.models import Turn
from kandev.tasks.models import Approval, Task, TaskState
from kandev.tasks.reports import UNSETTLED
from kandev.tasks.tree import descendants

SHOWN = 100
DEEPEST_INDENT = 4


@dataclass(frozen=True)
class Branch:
    task: Task
    above: Task
    indent: int


def task_tree(task: Task, user: User) -> dict[str, Any] | None:
    if not Task.objects.filter(Q(parent=task) | Q(creator=task)).exists():  # as for most tasks
        return None
    below = Task.objects.visible_to(user) & descendants(task)
    counts = below.aggregate(size=Count("pk"), active=Count("pk", filter=Q(state__in=(*UNSETTLED, TaskState.BLOCKED))))
    if not counts["size"]:
        return None
    cost = Turn.objects.filter(task=OuterRef("pk")).order_by().values("task").annotate(usd=Sum("cost_usd"))
    members = (
        below.select_related("latest_session", "agent_profile", "step_profile", "workflow_step")
        .defer("description", "latest_session__capabilities")
        .annotate(cost_usd=Subquery(cost.values("usd")))
        .annotate(rejected=Exists(Approval.objects.rejections().filter(task=OuterRef("pk"))))
        .prefetch_related(Prefetch("approvals", Approval.objects.holding(), to_attr="listed_approvals"))
    )
    spent = Turn.objects.filter(Q(task=task) | Q(task__in=below))
    return {
        "branches": _branches(task, list(members[:SHOWN])),
        "left_out": max(counts["size"] - SHOWN, 0),
        "stoppable": task.busy or counts["active"],
        **spent.aggregate(usd=Sum("cost_usd"), unreported=Count("pk", filter=Q(cost_usd=None))),
    }


def _branches(root: Task, oldest_first: list[Task]) -> list[Branch]:
    """Return the tree's rows in display order. Each task is under its parent, else its creator, else the root."""
    under, placed = defaultdict(list), {root.pk}
    for task in oldest_first:
        under[next(pk for pk in (task.parent_id, task.creator_id, root.pk) if pk in placed)].append(task)
        placed.add(task.pk)

    def grow(above: Task, depth: int) -> list[Branch]:
        indent = min(depth, DEEPEST_INDENT)
        return [one for task in under[above.pk] for one in (Branch(task, above, indent), *grow(task, depth + 1))]

    return grow(root, 0)
