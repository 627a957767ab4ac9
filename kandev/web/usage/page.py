"""The usage page: what agents cost, and what they did not report."""

from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect

from kandev.accounts.models import User
from kandev.errors import Refusal
from kandev.usage import report_csv
from kandev.usage.deviations import deviations, today
from kandev.usage.report import DEFAULT_PERIOD, PERIODS, Scope, report, scope_for
from kandev.web.http import Request, page
from kandev.web.usage.charts import bars, day_chart, percent

SHOWN_BARS = 8


def usage(request: Request) -> HttpResponse:
    try:
        scope = _scope(request)
    except Refusal as refusal:
        return _start_again(request, refusal)
    found, budget = report(scope), today(scope)
    context = {
        "scope": scope,
        "periods": PERIODS,
        "usernames": list(User.objects.order_by("username").values_list("username", flat=True))
        if request.user.is_staff
        else [],
        "report": found,
        "today": budget,
        "budget_used": percent(budget.cost_usd, budget.daily_budget_usd),
        "deviations": deviations(scope),
        "cost_chart": day_chart(scope, found.days, cost=True),
        "token_chart": day_chart(scope, found.days, cost=False),
        "profile_bars": bars(found.profiles[:SHOWN_BARS]),
        "model_bars": bars(found.models[:SHOWN_BARS]),
        "task_bars": bars(found.tasks),
        "silent_profiles": [one for one in found.profiles if one.turns_without_cost or one.turns_without_tokens],
    }
    return page(request, "usage/page.html", context, "usage")


def export(request: Request) -> HttpResponseBase:
    try:
        return report_csv.download(_scope(request))
    except Refusal as refusal:
        return _start_again(request, refusal)


def _scope(request: Request) -> Scope:
    return scope_for(request.user, request.GET.get("period", DEFAULT_PERIOD), request.GET.get("user", ""))


def _start_again(request: Request, refusal: Refusal) -> HttpResponse:
    messages.error(request, refusal.message)
    return redirect("usage")
