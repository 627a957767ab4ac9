"""A command's output as a terminal would leave it: coloured, and with each progress bar in its last state.

Colours become a few named classes (static/css/code.css), since only those are readable in both themes.
"""

import colorsys
import re
from html import escape
from itertools import groupby
from typing import NamedTuple

MAX_REPLAYED = 500_000  # characters at the end of the output; what is before them only loses its codes

SEQUENCE = re.compile(
    r"\x1b\[(?P<arguments>[0-?]{0,100}+)[ -/]{0,4}+(?P<command>[@-~]?)"
    r"|\x1b[\]PX^_][^\x07\x1b\n]*+\x07?"  # a window's title or a link's target
    r"|\x1b[ -/]{0,4}+[0-~]?"
    r"|[\x00-\x08\x0b-\x1f\x7f]"
)
COLOURS = ("", "red", "green", "yellow", "blue", "magenta", "cyan", "", "grey")
HUES = ("red", "yellow", "green", "cyan", "blue", "magenta")
EFFECTS = {1: "bold", 2: "dim", 3: "italic", 4: "underline", 7: "inverse", 9: "strike"}
ENDS = {22: {"bold", "dim"}, 23: {"italic"}, 24: {"underline"}, 27: {"inverse"}, 29: {"strike"}}


class Style(NamedTuple):
    colour: str = ""
    background: str = ""
    effects: frozenset[str] = frozenset()

    @property
    def classes(self) -> str:
        # On a background the text takes that colour, so that no pair of colours can be unreadable.
        names = {self.background or self.colour, "inverse" if self.background else "", *self.effects}
        return " ".join(f"ansi-{name}" for name in sorted(names) if name)


def as_html(output: str) -> str:
    start = safe_cut(output, len(output) - MAX_REPLAYED)
    screen, at = _Screen(), start
    for found in SEQUENCE.finditer(output, start):
        screen.write(output[at : found.start()])
        screen.apply(found)
        at = found.end()
    screen.write(output[at:])
    return escape(SEQUENCE.sub("", output[:start])) + "\n".join(map(_row_html, screen.rows))


def safe_cut(output: str, at: int) -> int:
    """Return the first position from `at` on that is not inside an escape sequence."""
    if at <= 0:
        return 0
    last = output.rfind("\x1b", 0, at)
    found = SEQUENCE.match(output, last) if last >= 0 else None
    return max(at, found.end()) if found else at


class _Screen:
    """Rows of styled text. There are no columns: what is written after a return to a row's start replaces the row."""

    def __init__(self) -> None:
        self.rows: list[list[tuple[str, str]]] = [[]]
        self._row = 0
        self._at_start = True
        self._style, self._classes = Style(), ""

    def write(self, text: str) -> None:
        for number, part in enumerate(text.split("\n")):
            if number:
                self._row, self._at_start = self._row + 1, True
                if self._row == len(self.rows):
                    self.rows.append([])
            if part:
                self._erase(self._at_start)
                self.rows[self._row].append((self._classes, part))
                self._at_start = False

    def apply(self, sequence: re.Match[str]) -> None:
        arguments = sequence["arguments"] or ""
        number = int(arguments) if arguments.isdecimal() else 0
        match sequence["command"] or sequence[0]:
            case "m" if not arguments.startswith(("<", "=", ">", "?")):
                self._style = _restyled(self._style, arguments)
                self._classes = self._style.classes
            case "\r":
                self._at_start = True
            case "G" if number <= 1:
                self._at_start = True
            case "K":
                self._erase(self._at_start or number > 0)
            case "J" if number == 0:
                self._erase(self._at_start)
                del self.rows[self._row + 1 :]
            case "A" | "F":
                self._row, self._at_start = max(self._row - (number or 1), 0), True
            case "B" | "E":
                self._row, self._at_start = min(self._row + (number or 1), len(self.rows) - 1), True
            case "\b" if row := self.rows[self._row]:
                classes, text = row.pop()
                # Single characters, so that a run of backspaces copies the text only once.
                row.extend((classes, character) for character in text[:-1])

    def _erase(self, wanted: bool) -> None:
        if wanted:
            self.rows[self._row].clear()


def _restyled(style: Style, arguments: str) -> Style:
    colour, background, effects = style
    codes = iter(arguments.split(";"))
    for argument in codes:
        first, *rest = argument.split(":")
        code = _number(first)
        if code in (38, 48, 58):
            kind = rest[0] if rest else next(codes, "")
            values = rest[1:][-3:] or [next(codes, "") for _ in range(3 if kind == "2" else 1)]
            name = _nearest([min(_number(value), 255) for value in values])
            colour, background = name if code == 38 else colour, name if code == 48 else background
        elif code == 0:
            colour, background, effects = Style()
        elif code in EFFECTS:
            effects |= {EFFECTS[code]}
        elif code in ENDS:
            effects -= ENDS[code]
        elif code // 10 in (3, 9):
            colour = "" if code % 10 > 7 else "grey" if code == 90 else COLOURS[code % 10]
        elif code // 10 in (4, 10):
            background = "" if code % 10 > 7 else COLOURS[code % 10]
    return Style(colour, background, effects)


def _nearest(values: list[int]) -> str:
    """Return the name of the colour nearest to one of the 256, or to a red, green and blue."""
    if len(values) < 3:
        if (index := values[0]) < 16:
            return COLOURS[index if index <= 8 else index - 8]
        values = [128] * 3 if index > 231 else [(index - 16) // step % 6 * 51 for step in (36, 6, 1)]
    hue, saturation, brightness = colorsys.rgb_to_hsv(*(value / 255 for value in values))
    if saturation < 0.2:
        return "grey" if 0.25 < brightness < 0.75 else ""
    return HUES[round(hue * 6) % 6]


def _number(text: str) -> int:
    return int(text) if text.isdecimal() else 0


def _row_html(row: list[tuple[str, str]]) -> str:
    runs = ((classes, escape("".join(text for _, text in run))) for classes, run in groupby(row, lambda one: one[0]))
    return "".join(f'<span class="{classes}">{text}</span>' if classes else text for classes, text in runs)
