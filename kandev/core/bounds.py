"""The bounds on every text and list that comes in. A field may have a tighter one of its own."""

from kandev.errors import Invalid

MAX_TEXT = 200_000
MAX_ITEMS = 1000
MAX_DEPTH = 20
MAX_JSON_VALUES = 20_000

TOO_MANY_VALUES = f"The body holds more than {MAX_JSON_VALUES:,} values. Send a smaller JSON object."


def size_problem(value: object, depth: int = 0) -> str:
    """Return why a text, or a list or an object with all that is in it, is too large, or ""."""
    if isinstance(value, str) and len(value) > MAX_TEXT:
        return f"This is {len(value):,} characters long. Shorten it to {MAX_TEXT:,}."
    if not isinstance(value, list | dict):
        return ""
    if len(value) > MAX_ITEMS:
        return f"This has {len(value):,} entries. Shorten it to {MAX_ITEMS:,}."
    if depth == MAX_DEPTH:
        return f"This is nested more than {MAX_DEPTH} levels deep."
    parts = [*value, *value.values()] if isinstance(value, dict) else value
    return next(filter(None, (size_problem(part, depth + 1) for part in parts)), "")


def require_bounded(field: str, value: object) -> None:
    if problem := size_problem(value):
        raise Invalid(problem, field=field)


def has_too_many_values(json: bytes) -> bool:
    """Judge JSON without parsing it: once parsed, `[[],[],…]` takes thirty times its size."""
    if _separators(json) <= MAX_JSON_VALUES:
        return False
    if b"\0" in json:  # UTF-16 or UTF-32, where a quote's byte need not be a quote
        return True
    most_quotes = 4 * (MAX_JSON_VALUES + 1)  # around a key and its value
    pieces = json.replace(b"\\\\", b"").replace(b'\\"', b"").split(b'"', most_quotes + 1)
    return len(pieces) > most_quotes + 1 or sum(map(_separators, pieces[::2])) > MAX_JSON_VALUES


def _separators(json: bytes) -> int:
    """One of these comes before each value but the outermost."""
    return json.count(b",") + json.count(b"[") + json.count(b"{")
