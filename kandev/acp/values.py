"""Reads an agent's JSON, in which any field may be missing or of the wrong type."""

import math
from typing import Any

Json = dict[str, Any]

MAX_DEPTH = 40
MAX_NUMBER = 2**53
# The bounds on what is kept of an id or a name, of a title or a description, and of a list of choices or steps.
MAX_NAME = 300
MAX_SENTENCE = 2000
MAX_ITEMS = 500


def clean(value: Any, depth: int = 0) -> Any:
    """The value without what a database cannot hold: NUL, lone surrogates, NaN, endless nesting."""
    if isinstance(value, str):
        value = value.replace("\0", "")
        return value if value.isascii() else value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if depth > MAX_DEPTH or (isinstance(value, float) and not math.isfinite(value)):
        return None
    if isinstance(value, dict):
        return {clean(key): clean(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [clean(item, depth + 1) for item in value]
    return value


def size_of(value: object) -> int:
    """Return roughly how many bytes the value takes."""
    if isinstance(value, dict):
        return sum(len(key) + size_of(item) for key, item in value.items())
    if isinstance(value, list):
        return sum(map(size_of, value)) + 8
    return len(text(value)) + 8


def text(value: object, limit: int | None = None) -> str:
    return value[:limit] if isinstance(value, str) else ""


def identifier(value: object) -> str:
    """Return an id that must go back to the agent unchanged, or "" if it is too long to keep."""
    return value if isinstance(value, str) and len(value) <= MAX_SENTENCE else ""


def fields(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def objects(value: object, limit: int | None = None) -> list[Json]:
    return [item for item in value[:limit] if isinstance(item, dict)] if isinstance(value, list) else []


def amount(value: object) -> float | None:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return float(value) if 0 <= value < MAX_NUMBER else None


def count(value: object) -> int | None:
    number = amount(value)
    return None if number is None else int(number)
