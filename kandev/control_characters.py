"""Characters that are invisible, or that reorder the text around them, so that what is read is not what runs."""

import re

# Tabs and line feeds show as themselves. Joiners stay, since emoji and several scripts need them.
PATTERN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060\u2066-\u2069\ufeff\U000e0000-\U000e007f]"
)


def show_controls(text: str) -> str:
    """The text with each such character as its code, such as `<U+202E>`."""
    return PATTERN.sub(lambda found: f"<U+{ord(found[0]):04X}>", text)
