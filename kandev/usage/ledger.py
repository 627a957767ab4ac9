"""Adds to the ledger, and reads its totals."""

from typing import Any

from django.db import transaction
from django.db.models import Sum
from django.utils import timezone

from kandev.sessions.models import Session
from kandev.sessions.spend import Spend


def charge_session(session: Session, **amounts: float | None) -> None:
    task = session.task
    about = {"user_id": task.owner_id, "task": task, "title": task.title, "profile_name": session.profile_name}
    charge(
        session.pk,
        session.effective_model,
        about | {"tree_id": task.tree_id, "agent_made": task.agent_made},
        **amounts,
    )


@transaction.atomic
def charge(source_id: str, model: str, about: dict[str, Any], **amounts: float | None) -> None:
    """Add `turns`, `cost_usd`, `input_tokens` or `output_tokens`. What was never reported stays empty, not 0."""
    rows = Spend.objects.select_for_update()
    row, _ = rows.get_or_create(source_id=source_id, day=timezone.localdate(), model=model[:300], defaults=about)
    reported = {name: amount for name, amount in amounts.items() if amount is not None}
    for name, amount in reported.items():
        setattr(row, name, round((getattr(row, name) or 0) + amount, 8))
    row.save(update_fields=reported)


def spent_today(user_id: int) -> float:
    return _total(user_id=user_id, day=timezone.localdate())


def spent_by_tree(tree_id: str) -> float:
    return _total(tree_id=tree_id)


def _total(**which: Any) -> float:
    return round(float(Spend.objects.filter(**which).aggregate(total=Sum("cost_usd"))["total"] or 0), 8)
