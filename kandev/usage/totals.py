"""The sums that are compared with budgets. Only what agents report can be counted."""

from datetime import date
from typing import Any

from django.db.models import Sum

from kandev.sessions.models import Turn


def spent_on(day: date, user_id: int) -> float:
    return _total(user_id=user_id, day=day)


def spent_by_tree(tree_id: str) -> float:
    return _total(tree_id=tree_id)


def _total(**which: Any) -> float:
    return round(float(Turn.objects.filter(**which).aggregate(total=Sum("cost_usd"))["total"] or 0), 8)
