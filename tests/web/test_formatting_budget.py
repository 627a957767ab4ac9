"""Text that is slow to format is shown plain, and a page gives up on it after a few tries."""

from html import unescape

import pytest
from django.utils.html import strip_tags

from kandev.git.patches import Line
from kandev.sessions.models import Message
from kandev.web import budget, highlighting, markdown
from kandev.web.review.code import highlight
from kandev.web.task.call_detail import call_detail

SLOW_C = "a" + " " * 19_000 + "b"  # 20 seconds for Pygments


@pytest.fixture
def asked(monkeypatch):
    """What the lexing process is asked."""
    questions, ask = [], highlighting._lexing.ask
    monkeypatch.setattr(highlighting._lexing, "ask", lambda one, wait: questions.append(one) or ask(one, wait=wait))
    monkeypatch.setattr(highlighting, "_too_slow", budget.TooSlow())
    return questions


def on_one_page(texts):
    return budget.page_budget(lambda request: [markdown.render(text) for text in texts])(None)


def test_a_block_that_is_too_slow_is_plain_also_as_it_grows_and_others_keep_their_colours(asked):
    html = markdown.render(f"**Look**\n```c\n{SLOW_C}\n```\n```python\nimport slow\n```")
    assert f'<strong>Look</strong></p>\n<pre><code class="language-c">{SLOW_C}\n</code></pre>' in html
    assert '<span class="t-kn">import</span>' in html
    assert f"{SLOW_C}cd" in markdown.render(f"```c\n{SLOW_C}cd")
    assert len(asked) == 2


def test_a_diff_that_is_too_slow_is_plain(asked, monkeypatch):
    monkeypatch.setattr(budget, "PAGE_SECONDS", 0.05)
    assert highlight("a.c", [Line("added", "int a;", new=1), Line("added", SLOW_C, new=2)]) == ["int a;", SLOW_C]


def test_a_page_stops_highlighting_and_the_next_goes_on(asked, monkeypatch):
    usual = "```python\nimport later\n```"
    with monkeypatch.context() as patch:
        patch.setattr(budget, "PAGE_SECONDS", 0.1)
        page = on_one_page([*(f"```c\nx{number}{SLOW_C}\n```" for number in range(20)), f"*A*\n{usual}"])
    assert len(asked) == 1
    assert "<em>A</em>" in page[-1]
    assert "<span" not in "".join(page)
    assert '<span class="t-kn">' in on_one_page([f"*A*\n{usual}"])[0]


def test_markdown_that_is_too_slow_is_plain_and_so_is_the_rest_of_that_page_only(monkeypatch):
    slow = "*a_ " * 15_000
    with monkeypatch.context() as patch:
        patch.setattr(budget, "PAGE_SECONDS", 0.02)
        assert on_one_page([slow, "*after*"]) == [f'<p class="said">{slow}</p>', '<p class="said">*after*</p>']
        assert on_one_page([f"{slow}[", "*after*"])[1] == "<p><em>after</em></p>\n"


def test_pages_have_a_budget(settings):
    assert "kandev.web.budget.page_budget" in settings.MIDDLEWARE


def test_highlighting_goes_on_after_its_process_was_killed():
    markdown.render("```python\nimport before\n```")
    highlighting._lexing._process.kill()
    assert strip_tags(markdown.render("```python\nimport killed\n```")).strip() == "import killed"
    assert '<span class="t-kn">' in markdown.render("```python\nimport killed\n```")


@pytest.mark.parametrize("language", ["python", "raw", "robotframework", "no-such-language", '"><b>'])
def test_highlighting_never_changes_the_code(language):
    code = "\ufeffif a < b:\t'&amp;' \x0c\n  x"
    assert unescape(strip_tags(markdown.render(f"```{language}\n{code}\n```"))) == f"{code}\n\n"


def test_an_edit_that_is_slow_to_compare_is_shown_as_old_lines_then_new_ones(monkeypatch):
    old = [str(number % 50) for number in range(1999)]
    new = [line for one in old[:999] for line in (one, "-")]
    monkeypatch.setattr(budget, "TEXT_SECONDS", 0.02)
    edit = Message(data={}, detail={"diffs": [{"path": "a", "old": "\n".join(old), "new": "\n".join(new)}]})
    (diff,) = call_detail(edit, whole=True).diffs
    assert [mark for mark, _ in diff.lines] == ["removed"] * len(old) + ["added"] * len(new)
