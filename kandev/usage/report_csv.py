"""The ledger as CSV, for spreadsheets."""

import csv
import io
from collections.abc import Iterable, Iterator

from django.http import StreamingHttpResponse

from kandev.usage.report import Scope

FIELDS = (
    *("day", "user__username", "task_id", "title", "source_id", "agent_made", "utility", "profile_name", "model"),
    *("turns", "cost_usd", "input_tokens", "output_tokens"),
)
CHUNK_ROWS = 2000


def download(scope: Scope) -> StreamingHttpResponse:
    headers = {"Content-Disposition": f'attachment; filename="kandev-usage-{scope.period}-{scope.until}.csv"'}
    return StreamingHttpResponse(_chunks(scope), content_type="text/csv; charset=utf-8", headers=headers)


def cell(value: object) -> object:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    if isinstance(value, str) and (
        value.lstrip().startswith(tuple("=+-@")) or value.lstrip(" ").startswith(("\t", "\r"))
    ):
        return f"'{value}"
    return value


def _chunks(scope: Scope) -> Iterator[str]:
    rows: list[Iterable[object]] = [[name.removesuffix("__username") for name in FIELDS]]
    for row in scope.ledger().order_by("day", "id").values(*FIELDS).iterator(CHUNK_ROWS):
        rows.append([cell(value) for value in row.values()])
        if len(rows) == CHUNK_ROWS:
            yield _written(rows)
            rows = []
    yield _written(rows)


def _written(rows: list[Iterable[object]]) -> str:
    text = io.StringIO()
    # Quotes keep a spreadsheet that splits at semicolons from finding a formula in the middle of a title.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return text.getvalue()
