import re
from html import unescape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kandev.web import markdown
from kandev.web.direction import direction
from kandev.web.html_cache import HtmlCache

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
    "שלום ",
    '<a data-file="x"',
]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_reusing_paragraphs_changes_nothing(text):
    html = markdown.render(text, "/file/")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(markdown, "_parser", markdown._Parser())
        patch.setattr(markdown, "_texts", HtmlCache(0))
        assert html == markdown.render(text, "/file/")
    assert "<b>" not in html
    assert "link=x" not in html


@pytest.mark.parametrize(
    "text",
    [
        f"[a]: /{'x' * 20_000}\n\n" + "[a] " * 1000,
        f'[a]: https://a.example "{"x" * 20_000}"\n\n' + "[a]\n\n" * 1000,
        "|a" * 100 + "\n" + "|-" * 100 + "\n" + "a\n" * 30,
        "> " * 150 + "<the end>",
    ],
    ids=["reference", "title", "cells", "depth"],
)
def test_text_whose_html_would_be_out_of_step_is_shown_whole_and_plain(text):
    assert unescape(markdown.render(text)) == f'<p class="said">{text}</p>'


def test_the_cache_is_bounded_by_size():
    cache = HtmlCache(2500)
    for text in "abac":
        cache.get(text) or cache.put(text, "x" * 1000)
    assert [text for text in "abc" if cache.get(text)] == ["a", "c"]


@pytest.mark.parametrize(
    ("target", "href"),
    [
        ("https://a.example/x.py", "https://a.example/x.py"),
        ("mailto:a@b.example", "mailto:a@b.example"),
        ("main.py:12", "/file/?link=main.py%3A12"),
        ("</a b/ü.py#L3>", "/file/?link=/a%20b/%C3%BC.py%23L3"),
        ("file:///a.py", "/file/?link=file%3A///a.py"),
        ("#usage", None),
        ("javascript:alert(1)", None),
    ],
)
def test_where_links_lead(target, href):
    assert re.findall('href="(.*?)"', markdown.render(f"[a]({target})", "/file/")) == ([href] if href else [])


def test_without_a_task_a_link_to_a_file_is_plain_text():
    assert markdown.render("[a](a.py)") == "<p><a>a</a></p>\n"


@pytest.mark.parametrize(
    ("text", "way"),
    [
        ("React هي مكتبة لبناء الواجهات.", "rtl"),
        ("תקן את ה-API עכשיו", "rtl"),
        ("شغّل npm run build", "rtl"),
        ("`git log --oneline -n 5 main` يعرض السجل", "rtl"),
        ("שלום means hello in Hebrew.", "ltr"),
        ("Translate مرحبا for me", "ltr"),
        ("Größe 123", "ltr"),
    ],
)
def test_most_words_decide_the_direction(text, way):
    assert direction(text) == way


def test_each_block_has_its_own_direction():
    html = markdown.render("# Git هو نظام\n\nIn English.\n\n- API לא עובד\n- עוד אחד\n- English\n\n|עברית|\n|-:|\n")
    assert re.findall(r'<(\w+) dir="(\w+)"', html) == [
        *(("p", "rtl"), ("p", "ltr"), ("ul", "rtl"), ("li", "rtl"), ("li", "rtl"), ("li", "ltr")),
        *(("table", "rtl"), ("thead", "rtl"), ("tr", "rtl"), ("th", "rtl")),
    ]
