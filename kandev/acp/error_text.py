"""Turns an agent's error into plain words. Agents pass on the JSON or HTML that a model's API answered with."""

import json
import re
from contextlib import suppress
from datetime import UTC, datetime

from kandev.acp.values import clean, fields, text

READ_CHARACTERS = 100_000
QUOTED_CHARACTERS = 1000
MAX_TRIES = 20
MAX_NESTING = 16
MESSAGE_KEYS = ("message", "error", "errors", "details", "detail", "error_description", "reason")
JSON_START = re.compile(r'(?:\[\s{0,20})?\{\s{0,20}"')
HTML_START = re.compile(r"<!doctype html|<html", re.IGNORECASE)
HTML_TITLE = re.compile(r"<title>([^<]{1,200})</title>", re.IGNORECASE)


def plain_words(message: str, data: object = None) -> str:
    """Return an error's message, followed by whatever its `data` adds."""
    said = _without_markup(message, MAX_NESTING).removeprefix("Internal error: ")
    more = _message_in(data, MAX_NESTING)
    if more and more not in said:
        said = more if said in ("", "Internal error") else f"{said}: {more}"
    return said[:QUOTED_CHARACTERS].rstrip(". \n")


def reset_time(data: object) -> str:
    """Return when a usage limit resets, or "" if the error does not say."""
    with suppress(ValueError, OverflowError):
        return f"{datetime.fromisoformat(text(fields(data).get('resetsAt'))).astimezone(UTC):%Y-%m-%d %H:%M} UTC"
    return ""


def _without_markup(words: str, depth: int) -> str:
    """Replace each JSON object in the text by its message, and a web page by its title."""
    rest, parts = words[:READ_CHARACTERS], []
    for _ in range(MAX_TRIES):
        if not (found := JSON_START.search(rest)):
            break
        try:
            value, end = json.JSONDecoder().raw_decode(rest, found.start())
            parts += [rest[: found.start()], _message_in(clean(value), depth - 1) or _values_in(clean(value))]
        except (ValueError, RecursionError):
            end = found.end()
            parts.append(rest[:end])
        rest = rest[end:]
    words = "".join([*parts, rest])
    if page := HTML_START.search(words):
        title = HTML_TITLE.search(words, page.start())
        words = words[: page.start()] + (title[1] if title else "a web page")
    return words.strip()


def _message_in(value: object, depth: int) -> str:
    if depth < 0 or not isinstance(value, str | list | dict):
        return ""
    if isinstance(value, str):
        return _without_markup(value, depth)
    if isinstance(value, list):
        return _message_in(value[0], depth - 1) if value else ""
    said = next(filter(None, (_message_in(value.get(key), depth - 1) for key in MESSAGE_KEYS)), "")
    status = value.get("code")
    is_news = isinstance(status, int) and 400 <= status < 600 and str(status) not in said
    return f"{said.rstrip('.')} (status {status})" if said and is_news else said


def _values_in(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(filter(None, map(_values_in, value)))
    parts = (
        _values_in(item) if isinstance(item, dict | list) else f"{key} {item}" for key, item in fields(value).items()
    )
    return ", ".join(filter(None, parts))
