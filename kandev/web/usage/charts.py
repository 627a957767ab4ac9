"""The geometry of the usage charts, in per cent of their size, so that they fit any screen."""

import math
from dataclasses import dataclass
from datetime import date, timedelta

from kandev.usage.report import Day, Figures, Group, Scope

LEAST_DAYS = 7
SLIVER = 1.0  # a small amount must not look like none
COLUMN_FILL = 0.72


@dataclass(frozen=True)
class Column:
    day: Day
    x: str
    middle: str
    y: str
    height: str
    agent_y: str
    agent_height: str
    incomplete: bool


@dataclass(frozen=True)
class DayChart:
    top: float | None
    half: float | None
    width: str
    columns: list[Column]
    labels: tuple[date, date, date]


@dataclass(frozen=True)
class Bar:
    group: Group
    cost: str
    agent_cost: str
    tokens: str


def percent(part: float | None, whole: float | None) -> str:
    return _css(_length(part, whole))


def day_chart(scope: Scope, days: list[Day], *, cost: bool) -> DayChart:
    last = max([scope.until, *(one.day for one in days)])
    first = scope.since or min([last - timedelta(LEAST_DAYS - 1), *(one.day for one in days)])
    span = (last - first).days
    slot = 100 / (span + 1)
    amounts = [one.cost_usd if cost else one.tokens for one in days]
    reported = [amount for amount in amounts if amount is not None]
    top = _round_up(max(reported)) if reported else None
    columns = []
    for one, amount in zip(days, amounts, strict=True):
        middle = ((one.day - first).days + 0.5) * slot
        height = _length(amount, top)
        agent = height * _agent_share(one) if cost else 0
        lengths = (middle - slot * COLUMN_FILL / 2, middle, 100 - height, height, 100 - agent, agent)
        x, centre, y, tall, agent_y, agent_tall = map(_css, lengths)
        incomplete = bool(one.turns_without_cost if cost else one.turns_without_tokens)
        columns.append(Column(one, x, centre, y, tall, agent_y, agent_tall, incomplete))
    labels = (first, first + timedelta(span // 2), last)
    return DayChart(top, top and top / 2, _css(slot * COLUMN_FILL), columns, labels)


def bars(groups: list[Group]) -> list[Bar]:
    most_cost = max((one.cost_usd or 0 for one in groups), default=0)
    most_tokens = max((one.tokens or 0 for one in groups), default=0)
    return [
        Bar(
            one,
            cost=percent(one.cost_usd, most_cost),
            agent_cost=_css(_length(one.cost_usd, most_cost) * _agent_share(one)),
            tokens=percent(one.tokens, most_tokens),
        )
        for one in groups
    ]


def _agent_share(figures: Figures) -> float:
    return figures.agent_made_share or 0


def _round_up(amount: float) -> float:
    """The top of an axis: a round number whose half is round too."""
    if amount <= 0:
        return 2
    unit = 10.0 ** math.floor(math.log10(amount))
    return next(step * unit for step in (1, 1.2, 1.6, 2, 3, 4, 6, 8, 10, 20) if step * unit >= amount)


def _length(part: float | None, whole: float | None) -> float:
    return min(max(100 * part / whole, SLIVER), 100) if part and whole else 0


def _css(length: float) -> str:
    return f"{length:.3f}%"
