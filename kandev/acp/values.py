"""Reads an agent's JSON, in which any field may be missing or of the wrong type."""

import math
from typing import Any

Json = dict[str, Any]

MAX_DEPTH = 40
MAX_NUMBER = 2**53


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


def text(value: object) -> str:
    return value if isinstance(value, str) else ""


def fields(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def objects(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def amount(value: object) -> float | None:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return float(value) if 0 <= value < MAX_NUMBER else None


def count(value: object) -> int | None:
    number = amount(value)
    return None if number is None else int(number)
