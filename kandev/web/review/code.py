"""The lines of a diff as HTML: coloured by their language, with the part that changed marked."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from html import escape
from itertools import groupby
from pathlib import PurePosixPath

from django.utils.safestring import SafeString, mark_safe
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_for_filename
from pygments.token import STANDARD_TYPES
from pygments.util import ClassNotFound

from kandev.git.patches import Line
from kandev.web.task.call_detail import shared_start

MAX_HIGHLIGHTED = 60_000  # characters of one file; the rest stays plain
COLOURED = ("k", "s", "c", "m", "ow", "nt", "no", "nd", "nf", "nc", "nb", "na", "fm")

Tokens = list[tuple[str, str]]  # each with its class, or none


def highlight(path: str, lines: Sequence[Line]) -> list[SafeString]:
    name = PurePosixPath(path)
    lexer = _lexer(f"file{name.suffix}" if name.suffix else name.name)
    tokens = {index: [("", line.text)] for index, line in enumerate(lines)}
    left = MAX_HIGHLIGHTED
    # Each side of each hunk by itself, so that a string or comment left open in one does not run into the next.
    for _, group in groupby(range(len(lines)), lambda index: lines[index].kind == "hunk"):
        hunk = [index for index in group if (left := left - len(lines[index].text)) > 0]
        for side in ([index for index in hunk if lines[index].old], [index for index in hunk if lines[index].new]):
            if lexer and any(lines[index].kind != "context" for index in side):
                tokens.update(zip(side, _lex(lexer, [lines[index].text for index in side]), strict=False))
    marks = dict(_changed_parts(lines))
    return [_html(tokens[index], *marks.get(index, (0, 0))) for index in range(len(lines))]


@lru_cache(maxsize=256)
def _lexer(name: str) -> Lexer | None:
    try:
        return get_lexer_for_filename(name, stripnl=False)
    except ClassNotFound:
        return None


def _lex(lexer: Lexer, texts: list[str]) -> list[Tokens]:
    rows: list[Tokens] = [[]]
    for kind, text in lexer.get_tokens("\n".join(texts) + "\n"):
        name = next(STANDARD_TYPES[one] for one in reversed(kind.split()) if one in STANDARD_TYPES)
        for number, part in enumerate(text.split("\n")):
            if number:
                rows.append([])
            rows[-1].append((name if name.startswith(COLOURED) else "", part))
    # A reviewer must see the text itself, and a few lexers drop or rewrite some.
    return [
        row if "".join(part for _, part in row) == text else [("", text)]
        for row, text in zip(rows, texts, strict=False)
    ]


def _changed_parts(lines: Sequence[Line]) -> Iterator[tuple[int, tuple[int, int]]]:
    """Yield the changed span of each line, where lines were replaced one for one by similar ones."""
    for _, group in groupby(range(len(lines)), lambda index: lines[index].kind in ("added", "removed")):
        run = list(group)
        removed, added = ([index for index in run if lines[index].kind == kind] for kind in ("removed", "added"))
        for pair in zip(removed, added, strict=True) if len(removed) == len(added) else ():
            texts = [lines[index].text for index in pair]
            start = shared_start(*texts)
            end = shared_start(*(text[start:][::-1] for text in texts))
            if len(texts[0][:start].strip()) + end > len(texts[0].strip()) / 3:
                yield from ((index, (start, len(lines[index].text) - end)) for index in pair)


def _html(tokens: Tokens, start: int, end: int) -> SafeString:
    before, marked, after = [], [], []
    at = 0
    for name, text in tokens:
        first, last = max(start - at, 0), max(end - at, 0)
        before.append(_span(name, text[:first]))
        marked.append(_span(name, text[first:last]))
        after.append(_span(name, text[last:]))
        at += len(text)
    return mark_safe("".join([*before, f"<mark>{''.join(marked)}</mark>" if start < end else "", *after]))


def _span(name: str, text: str) -> str:
    return f'<span class="t-{name}">{escape(text)}</span>' if name and text else escape(text)
