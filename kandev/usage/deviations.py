"""What a usage report needs beyond the sums: today's budget, and the runs that did not get their model."""

from dataclasses import dataclass
from datetime import datetime, time
from typing import Any

from django.db.models import Count, OuterRef, Q, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce, Round
from django.utils import timezone

from kandev.preferences.services import limits_of
from kandev.sessions.models import Message, ModelOutcome, Session, Turn
from kandev.usage.report import Scope
from kandev.utilities.models import UtilityCall

LATEST = 20
REFUSED = Q(model_outcome=ModelOutcome.REFUSED)
FELL_BACK = (ModelOutcome.FALLBACK, ModelOutcome.AUTO_FALLBACK)


@dataclass(frozen=True)
class Today:
    user: str
    cost_usd: float | None
    daily_budget_usd: float | None


@dataclass(frozen=True)
class Deviation:
    """A session or a utility call that fell back to another model, or was refused."""

    id: str
    title: str
    task_id: str | None
    utility_id: str | None
    profile_name: str
    refused: bool
    requested_model: str
    model: str
    at: datetime


@dataclass(frozen=True)
class Deviations:
    fallbacks: int
    refusals: int
    latest: list[Deviation]


def today(scope: Scope) -> Today:
    """Return today's spend and budget. A budget is per user, so a report on everyone uses the viewer's."""
    user = scope.user or scope.viewer
    used = Turn.objects.filter(user=user, day=scope.until).aggregate(rows=Count("pk"), cost=Round(Sum("cost_usd"), 8))
    spent = used["cost"] if used["rows"] else 0
    return Today(user.username, spent, limits_of(user).daily_budget_usd)


def deviations(scope: Scope) -> Deviations:
    last_said = Message.objects.filter(session=OuterRef("pk")).order_by("-sequence").values("created_at")[:1]
    active = Session.objects.visible_to(scope.viewer).annotate(active_at=Coalesce(Subquery(last_said), "created_at"))
    sessions: QuerySet[Any] = active.filter(REFUSED | Q(fell_back=True))
    calls = UtilityCall.objects.visible_to(scope.viewer).filter(REFUSED | Q(model_outcome__in=FELL_BACK))
    if scope.user:
        sessions, calls = sessions.filter(task__owner=scope.user), calls.filter(user=scope.user)
    if scope.since:
        start = timezone.make_aware(datetime.combine(scope.since, time.min))
        sessions = sessions.filter(active_at__gte=start)
        calls = calls.filter(created_at__gte=start)
    latest = [
        *(
            _deviation(one, one.task.title, one.active_at, task_id=one.task_id)
            for one in sessions.select_related("task").defer("capabilities").order_by("-active_at")[:LATEST]
        ),
        *(
            _deviation(one, one.utility_name, one.created_at, utility_id=one.utility_id)
            for one in calls.defer("response")[:LATEST]
        ),
    ]
    return Deviations(
        fallbacks=sessions.exclude(REFUSED).count() + calls.exclude(REFUSED).count(),
        refusals=sessions.filter(REFUSED).count() + calls.filter(REFUSED).count(),
        latest=sorted(latest, key=lambda one: one.at, reverse=True)[:LATEST],
    )


def _deviation(
    run: Session | UtilityCall, title: str, at: datetime, task_id: str | None = None, utility_id: str | None = None
) -> Deviation:
    refused = run.model_outcome == ModelOutcome.REFUSED
    model = "" if refused else run.effective_model
    return Deviation(run.pk, title, task_id, utility_id, run.profile_name, refused, run.requested_model, model, at)
