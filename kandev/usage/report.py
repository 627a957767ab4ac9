"""The figures of the usage page and its API. What no agent reported is `None`, never 0."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, TypeVar

from django.db.models import Case, Count, F, Max, Q, Sum, Value, When
from django.utils import timezone

from kandev.accounts.models import User
from kandev.errors import Forbidden, Invalid, NotFound
from kandev.projects.models import Workspace
from kandev.sessions.models.turn import Turn, TurnQuerySet

PERIODS = {"7": 7, "30": 30, "90": 90, "all": None}
DEFAULT_PERIOD = "30"
TOP_TASKS = 10

NO_TOKENS = Q(input_tokens=None, output_tokens=None)
# An annotation may not have the name of a field.
SUMS = {
    "sum_turns": Count("pk"),
    "sum_cost_usd": Sum("cost_usd"),
    "sum_agent_made_cost_usd": Sum("cost_usd", filter=Q(agent_made=True)),
    "sum_input_tokens": Sum("input_tokens"),
    "sum_output_tokens": Sum("output_tokens"),
    "sum_turns_without_cost": Count("pk", filter=Q(cost_usd=None)),
    "sum_turns_without_tokens": Count("pk", filter=NO_TOKENS),
}

Row = dict[str, Any]
N = TypeVar("N", int, float)


@dataclass(frozen=True)
class Scope:
    """Whose usage, over which days. No `user` means everyone, and no `since` all time."""

    viewer: User
    user: User | None
    period: str
    since: date | None
    until: date

    def turns(self) -> TurnQuerySet:
        rows: TurnQuerySet = Turn.objects.visible_to(self.viewer)
        rows = rows.filter(user=self.user) if self.user else rows
        return rows.filter(day__gte=self.since) if self.since else rows


@dataclass(frozen=True)
class Figures:
    turns: int
    cost_usd: float | None
    agent_made_cost_usd: float | None
    input_tokens: int | None
    output_tokens: int | None
    turns_without_cost: int
    turns_without_tokens: int

    @property
    def tokens(self) -> int | None:
        return _total([self.input_tokens, self.output_tokens])

    @property
    def agent_made_share(self) -> float | None:
        return (self.agent_made_cost_usd or 0) / self.cost_usd if self.cost_usd else None


@dataclass(frozen=True)
class Day(Figures):
    day: date


@dataclass(frozen=True)
class Group(Figures):
    name: str
    task_id: str | None = None


@dataclass(frozen=True)
class Report:
    total: Figures
    days: list[Day]
    profiles: list[Group]
    models: list[Group]
    tasks: list[Group]


def scope_for(viewer: User, period: str, username: str) -> Scope:
    if period not in PERIODS:
        raise Invalid("That period is unknown. Choose 7, 30, 90 or all.", field="period")
    days, today = PERIODS[period], timezone.localdate()
    return Scope(viewer, _user(viewer, username), period, today - timedelta(days - 1) if days else None, today)


def report(scope: Scope) -> Report:
    days = scope.turns().values("day").annotate(**SUMS).order_by("day")
    pairs = list(scope.turns().values("profile_name", model=F("effective_model")).annotate(**SUMS).order_by())
    return Report(
        total=Figures(**_add(pairs)),
        days=[Day(day=row["day"], **_add([row])) for row in days],
        profiles=_groups(pairs, lambda row: row["profile_name"]),
        models=_groups(pairs, lambda row: row["model"]),
        tasks=_top_tasks(scope),
    )


def _user(viewer: User, username: str) -> User | None:
    if not viewer.is_staff:
        if username not in ("", viewer.username):
            raise Forbidden("Only an admin can see the usage of someone else.", field="user")
        return viewer
    if not username:
        return None
    if username.isprintable() and (user := User.objects.filter(username=username).first()):
        return user
    raise NotFound("No user has that name. Check its spelling.", field="user")


def _groups(rows: list[Any], name_of: Callable[[Row], str]) -> list[Group]:
    named: dict[str, list[Row]] = {}
    for row in rows:
        named.setdefault(name_of(row), []).append(row)
    groups = [Group(name=name, **_add(own)) for name, own in named.items()]
    return sorted(groups, key=lambda one: (-(one.cost_usd or 0), -(one.tokens or 0), -one.turns, one.name))


def _top_tasks(scope: Scope) -> list[Group]:
    """Return the costliest tasks, with their utility calls. Turns without a task are grouped by title."""
    grouped = scope.turns().values("task_id", loose=Case(When(task=None, then="title"), default=Value("")))
    order = [F(name).desc(nulls_last=True) for name in ("sum_cost_usd", "sum_output_tokens", "sum_turns")]
    ranked = grouped.annotate(name=Max("title"), **SUMS).order_by(*order, "name")
    top = list(ranked[:TOP_TASKS])
    visible = Workspace.objects.visible_to(scope.viewer).filter(tasks__in=[row["task_id"] for row in top])
    titles = dict(visible.values_list("tasks", "tasks__title"))
    return [
        Group(name=titles[row["task_id"]], task_id=row["task_id"], **_add([row]))
        if row["task_id"] in titles
        else Group(name=row["name"], **_add([row]))
        for row in top
    ]


def _add(rows: list[Any]) -> Row:
    sums = {name.removeprefix("sum_"): _total(row[name] for row in rows) for name in SUMS}
    return {name: (value or 0) if name.startswith("turns") else value for name, value in sums.items()}


def _total(amounts: Iterable[N | None]) -> N | None:
    reported = [amount for amount in amounts if amount is not None]
    return round(sum(reported), 8) if reported else None
