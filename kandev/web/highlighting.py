"""Colours code, in messages and in diffs, within a budget."""

import logging
import signal
from collections.abc import Sequence
from html import escape

from kandev.executors.module_process import Ended, ModuleProcess
from kandev.web import budget

logger = logging.getLogger(__name__)

MAX_NAME = 255
START_SECONDS = 0.1  # what it costs to start the process again

Tokens = list[tuple[str, str]]  # each with its class, or none

_lexing = ModuleProcess("kandev.web.lexing")
_too_slow = budget.TooSlow()


class NoTimeLeft(Exception):
    """The page has no time left for highlighting. Another page may have, so the plain text is not to be cached."""


def lex(name: str, texts: Sequence[str], *, is_file: bool = False) -> list[Tokens] | None:
    """Split texts in the language of this name or file. Return None if it is unknown, or if they take too long."""
    whole, page = "\n".join([name, *texts]).rstrip("\n"), budget.for_page()
    if len(name) > MAX_NAME or _too_slow.has_start_of(whole):
        return None
    if page.highlighting <= 0:
        raise NoTimeLeft
    seconds = budget.for_text(len(whole))
    try:
        tokens, spent = _lexing.ask([name, is_file, texts, seconds], wait=budget.PAGE_SECONDS)
    except (Ended, OSError) as failure:
        if isinstance(failure, Ended) and failure.code == -signal.SIGPROF:
            _too_slow.add(whole)
            page.highlighting -= seconds + START_SECONDS
            return None
        if not isinstance(failure, TimeoutError):
            logger.warning("Code is shown plain, since the process that colours it failed: %r", failure)
        page.highlighting = 0
        raise NoTimeLeft from None
    page.highlighting -= spent
    return tokens  # type: ignore[no-any-return]


def span(name: str, text: str) -> str:
    return f'<span class="t-{name}">{escape(text)}</span>' if name and text else escape(text)
