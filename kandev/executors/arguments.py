"""Splits a command line as `shlex.split` does, which takes quadratic time in the length of an argument."""

import re

PART = re.compile(
    r"""(?P<space>[ \t\r\n]++)|(?P<plain>[^ \t\r\n'"\\]++)|\\(?P<escaped>.)"""
    r"""|'(?P<single>[^']*+)'|"(?P<double>(?:[^"\\]++|\\.)*+)"|(?P<unclosed>.)""",
    re.DOTALL,
)
ESCAPED_IN_QUOTES = re.compile(r'\\(["\\])')


def split_arguments(line: str) -> list[str]:
    """Raise `ValueError` if a quote is not closed."""
    arguments: list[list[str]] = [[]]
    for part in PART.finditer(line):
        match part.lastgroup:
            case "space":
                arguments.append([])
            case "unclosed":
                raise ValueError("No escaped character" if part[0] == "\\" else "No closing quotation")
            case "double":
                arguments[-1].append(ESCAPED_IN_QUOTES.sub(r"\1", part["double"]))
            case kind:
                arguments[-1].append(part[kind or 0])
    return ["".join(parts) for parts in arguments if parts]
