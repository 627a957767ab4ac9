import re
from html import unescape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kandev.sessions.models import Message
from kandev.web import terminal
from kandev.web.task.call_detail import SHOWN_OUTPUT, call_detail


@pytest.mark.parametrize(
    ("output", "html"),
    [
        ("\x1b[31m<b>\x1b[0m ok", '<span class="ansi-red">&lt;b&gt;</span> ok'),
        (
            "\x1b[1;92ma\nb\x1b[22;39mc",
            '<span class="ansi-bold ansi-green">a</span>\n<span class="ansi-bold ansi-green">b</span>c',
        ),
        (
            "\x1b[38;5;196ma\x1b[38;2;0;0;255mb\x1b[38:2::0:200:0mc",
            '<span class="ansi-red">a</span><span class="ansi-blue">b</span><span class="ansi-green">c</span>',
        ),
        ("\x1b[30;42m PASS \x1b[m", '<span class="ansi-green ansi-inverse"> PASS </span>'),
        ("\x1b[8;37;47mnever hidden", "never hidden"),
        ("10%\r50%\r100%\r\ndone\r\n", "100%\ndone\n"),
        ("working\r\x1b[Kdone\x1b[K", "done"),
        ("a 1%\nb 1%\n\x1b[2A\x1b[2Ka 9%\r\x1b[2Bend", "a 9%\nb 1%\nend"),
        ("wait |\b/\b-\bok", "wait ok"),
        ("\x1b]0;title\x07\x1b[?25l\x1b(B\x1b]8;;https://a.example\x1b\\link\x1b]8;;\x1b\\\x07", "link"),
        ("first\n\x1b[2J\x1b[Hsecond\x1b[3", "first\nsecond"),
    ],
)
def test_output_looks_as_in_a_terminal(output, html):
    assert terminal.as_html(output) == html


PIECES = [*"\x1b[];:?mAKJGB\r\n\b\x07<&x", "\x1b[", "\x1b[38;", "\x1b[48:", "2", "5", "31", "999", "²"]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_output_gives_only_text_and_colours(output):
    text = re.sub(r'<span class="[a-z -]+">|</span>', "", terminal.as_html(output))
    assert not re.search("[<\x00-\x09\x0b-\x1f]", text)
    assert len(unescape(text)) <= len(output)


def test_only_the_end_of_huge_output_is_coloured(monkeypatch):
    monkeypatch.setattr(terminal, "MAX_REPLAYED", 102)
    html = terminal.as_html("\x1b[31ma\x1b[0m\n" * 100)
    assert html == "a\n" * 91 + '<span class="ansi-red">a</span>\n' * 9


def test_output_is_never_cut_inside_a_code():
    output = "start\x1b[38;5;196m" + "x" * (SHOWN_OUTPUT - 4)
    shown = call_detail(Message(data={}, detail={"output": output})).output
    assert shown == "⋯\n" + "x" * (SHOWN_OUTPUT - 4)
