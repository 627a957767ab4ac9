"""Usage as CSV, for spreadsheets."""

import csv
import io
from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import Count, F, Max, Min, Sum
from django.db.models.functions import Round
from django.http import StreamingHttpResponse

from kandev.usage.report import Scope

# Each column's heading, and its value for the turns of one session or utility call, model and day.
COLUMNS: dict[str, Any] = {
    "day": F("day"),
    "user": F("user__username"),
    "task_id": F("task"),
    "title": Max("title"),
    "source_id": F("source_id"),
    "agent_made": F("agent_made"),
    "utility": F("utility"),
    "profile_name": F("profile_name"),
    "model": F("effective_model"),
    "turns": Count("pk"),
    "cost_usd": Round(Sum("cost_usd"), 8),
    "input_tokens": Sum("input_tokens"),
    "output_tokens": Sum("output_tokens"),
}
CHUNK_ROWS = 2000


def download(scope: Scope) -> StreamingHttpResponse:
    headers = {"Content-Disposition": f'attachment; filename="kandev-usage-{scope.period}-{scope.until}.csv"'}
    return StreamingHttpResponse(_chunks(scope), content_type="text/csv; charset=utf-8", headers=headers)


def cell(value: object) -> object:
    """Escape a value with an apostrophe if a spreadsheet would run it as a formula."""
    if isinstance(value, str) and (
        value.lstrip().startswith(tuple("=+-@")) or value.lstrip(" ").startswith(("\t", "\r"))
    ):
        return f"'{value}"
    return value


def _chunks(scope: Scope) -> Iterator[str]:
    rows: list[Iterable[object]] = [list(COLUMNS)]
    grouped = scope.turns().values("day", "source_id", "effective_model").annotate(first=Min("created_at"))
    for row in grouped.order_by("day", "first").values_list(*COLUMNS.values()).iterator(CHUNK_ROWS):
        rows.append([cell(value) for value in row])
        if len(rows) == CHUNK_ROWS:
            yield _written(rows)
            rows = []
    yield _written(rows)


def _written(rows: list[Iterable[object]]) -> str:
    text = io.StringIO()
    # Quotes keep a spreadsheet that splits at semicolons from finding a formula in the middle of a title.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return text.getvalue()
