"""The lines of a diff as HTML: coloured by their language, with the part that changed marked."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import PurePosixPath

from django.utils.safestring import SafeString, mark_safe

from kandev.git.patches import Line
from kandev.web.highlighting import NoTimeLeft, Tokens, lex, span
from kandev.web.task.call_detail import shared_start

MAX_HIGHLIGHTED = 60_000  # characters of one file; the rest stays plain


def highlight(path: str, lines: Sequence[Line]) -> list[SafeString]:
    name = PurePosixPath(path)
    tokens = {index: [("", line.text)] for index, line in enumerate(lines)}
    if sides := list(_sides(lines)):
        texts = ["".join(f"{lines[index].text}\n" for index in side) for side in sides]
        with suppress(NoTimeLeft):
            lexed = lex(f"file{name.suffix}" if name.suffix else name.name, texts, is_file=True)
            for side, pieces in zip(sides, lexed or (), strict=False):
                for index, row in zip(side, _rows(pieces), strict=False):
                    # A reviewer must see the text itself, and a few lexers drop or rewrite some.
                    if "".join(part for _, part in row) == lines[index].text:
                        tokens[index] = row
    marks = dict(_changed_parts(lines))
    return [_html(tokens[index], *marks.get(index, (0, 0))) for index in range(len(lines))]


def _sides(lines: Sequence[Line]) -> Iterator[list[int]]:
    """Yield each side of each hunk by itself, so that a string or comment left open does not run into the next."""
    left = MAX_HIGHLIGHTED
    for _, group in groupby(range(len(lines)), lambda index: lines[index].kind == "hunk"):
        hunk = [index for index in group if (left := left - len(lines[index].text) - 1) > 0]
        for side in ([index for index in hunk if lines[index].old], [index for index in hunk if lines[index].new]):
            if any(lines[index].kind != "context" for index in side):
                yield side


def _rows(tokens: Tokens) -> list[Tokens]:
    rows: list[Tokens] = [[]]
    for name, text in tokens:
        for number, part in enumerate(text.split("\n")):
            if number:
                rows.append([])
            rows[-1].append((name, part))
    return rows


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
        before.append(span(name, text[:first]))
        marked.append(span(name, text[first:last]))
        after.append(span(name, text[last:]))
        at += len(text)
    return mark_safe("".join([*before, f"<mark>{''.join(marked)}</mark>" if start < end else "", *after]))
