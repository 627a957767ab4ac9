from datetime import date, datetime
from typing import Any

from django.http import StreamingHttpResponse
from ninja import Router
from pydantic import Field

from kandev.api.auth import Request
from kandev.tasks.schemas import Schema
from kandev.usage import report_csv
from kandev.usage.deviations import deviations, today
from kandev.usage.report import DEFAULT_PERIOD, report, scope_for

router = Router(tags=["Usage"])


class UsageFigures(Schema):
    turns: int
    cost_usd: float | None = Field(description="Null when no turn reported it, as are the tokens.")
    agent_made_cost_usd: float | None
    agent_made_share: float | None = Field(description="Of the reported cost, from 0 to 1.")
    input_tokens: int | None
    output_tokens: int | None
    turns_without_cost: int
    turns_without_tokens: int


class UsageDay(UsageFigures):
    day: date


class UsageGroup(UsageFigures):
    name: str


class UsageTask(UsageGroup):
    task_id: str | None


class UsageToday(Schema):
    user: str
    cost_usd: float | None
    daily_budget_usd: float | None


class Deviation(Schema):
    id: str = Field(description="Of the session or the utility call.")
    title: str
    task_id: str | None
    utility_id: str | None
    profile_name: str
    refused: bool
    requested_model: str
    model: str
    at: datetime


class Deviations(Schema):
    fallbacks: int
    refusals: int
    latest: list[Deviation]


class Usage(Schema):
    since: date | None
    until: date
    total: UsageFigures
    today: UsageToday
    days: list[UsageDay]
    profiles: list[UsageGroup]
    models: list[UsageGroup]
    tasks: list[UsageTask]
    deviations: Deviations


@router.get("/usage", response=Usage)
def get_usage(request: Request, period: str = DEFAULT_PERIOD, user: str = "") -> Any:
    """Reports usage. `period` is 7, 30, 90 or all. A member gets their own. An admin gets all, or names a `user`."""
    scope = scope_for(request.auth, period, user)
    more = {"since": scope.since, "until": scope.until, "today": today(scope), "deviations": deviations(scope)}
    return vars(report(scope)) | more


@router.get("/usage.csv")
def export_usage(request: Request, period: str = DEFAULT_PERIOD, user: str = "") -> StreamingHttpResponse:
    """Exports the rows of the usage report as CSV."""
    return report_csv.download(scope_for(request.auth, period, user))
