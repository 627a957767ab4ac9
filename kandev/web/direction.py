"""Which way a text runs.

Most of its words decide. A browser's `dir="auto"` looks only at the first letter, and so turns an Arabic sentence
around that begins with “React”.
"""

import re
from html import escape
from itertools import groupby

SAMPLE = 2000
RIGHT_TO_LEFT = re.compile("[\u05d0-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U0001e900-\U0001e94b]")
LETTER = re.compile(r"[^\W\d_]")
CODE = re.compile(r"`[^`\n]*+`")


def has_right_to_left(text: str) -> bool:
    return not text.isascii() and bool(RIGHT_TO_LEFT.search(text))


def direction(text: str) -> str:
    """Return `rtl` or `ltr`."""
    if not has_right_to_left(sample := text[:SAMPLE]):
        return "ltr"
    words = [has_right_to_left(word) for word in CODE.sub(" ", sample).split() if LETTER.search(word)]
    # Such languages borrow whole commands and names in Latin letters, so less than half is enough.
    return "rtl" if words and sum(words) >= len(words) * (0.25 if words[0] else 0.4) else "ltr"


def lines_as_html(text: str) -> str:
    """Escape text whose line breaks are kept, and mark each run of lines that goes from right to left."""
    if not has_right_to_left(text):
        return escape(text)
    runs = ((way, escape("".join(lines))) for way, lines in groupby(text.splitlines(keepends=True), direction))
    return "".join(f'<span dir="rtl">{html}</span>' if way == "rtl" else html for way, html in runs)
