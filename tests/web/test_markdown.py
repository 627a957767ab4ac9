from hypothesis import given
from hypothesis import strategies as st

from kandev.web import markdown

PIECES = [
    "\n",
    "\n\n",
    "**",
    "`",
    "```",
    "- ",
    "# ",
    "> ",
    "|a|b|\n|-|-|\n",
    "[x]",
    "[x]: /y",
    "[a](/b)",
    "<b>",
    "&",
    "word",
]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_reusing_paragraphs_changes_nothing(text):
    assert markdown.render(text) == markdown._new_parser().render(text)
    assert "<b>" not in markdown.render(text)
