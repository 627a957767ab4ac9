"""One row of the source database. SQLite lets a column hold anything, so each value is coerced to its type."""

import hashlib
import json
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, TypeVar

from django.utils import timezone

from kandev.core.bounds import MAX_TEXT
from kandev.importers.report import Report

J = TypeVar("J", list[Any], dict[str, Any])

MAX_NAME = 200
MAX_JSON = 2**20
MAX_SHOWN_NAME = 60
PLAIN_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")


def as_text(value: object) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return "" if value is None else str(value).encode(errors="replace").decode()


def as_id(value: object) -> str:
    """Return the id unchanged, or a stable hash of it if it cannot be used in a URL."""
    text = as_text(value)
    return text if not text or PLAIN_ID.fullmatch(text) else hashlib.sha256(text.encode()).hexdigest()[:32]


class Row:
    """A source row. A column that is missing or null reads as its default."""

    def __init__(self, report: Report, kind: str, values: Mapping[str, Any]) -> None:
        self.values = values
        self.id = self.reference("id")
        name = " ".join(as_text(values.get("title") or values.get("name")).split()) or self.id
        self.note = report.about(kind, name if len(name) <= MAX_SHOWN_NAME else f"{name[:MAX_SHOWN_NAME]}…")

    @property
    def deleted(self) -> bool:
        return bool(self.values.get("deleted_at"))

    def reference(self, column: str) -> str:
        return as_id(self.values.get(column))

    def raw(self, column: str) -> str:
        return as_text(self.values.get(column))

    def text(self, column: str, limit: int = MAX_TEXT) -> str:
        text = self.raw(column)
        if "\0" in text:
            self.note.changed(f"NUL characters were removed from its {column}.")
            text = text.replace("\0", "")
        if len(text) > limit:
            self.note.changed(f"its {column} was cut to {limit:,} characters.")
        return text[:limit]

    def name(self, column: str = "name") -> str:
        name = self.text(column, MAX_NAME).strip()
        if not name:
            self.note.changed(f"it had no {column}, and is called “Untitled”.")
        return name or "Untitled"

    def flag(self, column: str, default: bool = False) -> bool:
        text = self.raw(column).lower()
        return text in ("1", "1.0", "true") if text else default

    def number(self, column: str, least: int = -(10**18), most: int = 10**18) -> int:
        try:
            number = int(float(self.raw(column) or 0))
        except (ValueError, OverflowError):
            self.note.changed(f"its {column} is not a number, and counts as 0.")
            return 0
        fitted = min(max(number, least), most)
        if fitted != number:
            self.note.changed(f"its {column} was out of range, and is now {fitted:,}.")
        return fitted

    def timestamp(self, column: str) -> datetime | None:
        """Read a time. An unreadable one becomes now, since it still shows that the event happened."""
        if not self.values.get(column):
            return None
        try:
            timestamp = datetime.fromisoformat(self.raw(column))
            return timestamp.replace(tzinfo=timestamp.tzinfo or UTC).astimezone(UTC)
        except (ValueError, OverflowError):
            self.note.changed(f"its {column} is not a time, and is set to now.")
            return timezone.now()

    def json(self, column: str, expected_type: type[J]) -> J | None:
        """Read a JSON column. Return None if it is invalid, too large or of the wrong type."""
        if len(text := self.raw(column)) > MAX_JSON:
            return None
        try:
            value = json.loads(text.strip() or "null")
        except (ValueError, RecursionError):
            return None
        if value is None:
            return expected_type()
        return value if isinstance(value, expected_type) else None
