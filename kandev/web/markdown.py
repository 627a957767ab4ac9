"""Renders an agent's Markdown as safe HTML. Raw HTML stays text. Images are off, since loading one alerts its host.

Text that takes more than its budget of time, or whose HTML would be far larger than itself, is shown plain.
"""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any
from urllib.parse import quote, unquote

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from kandev.web import budget, direction, highlighting
from kandev.web.html_cache import HtmlCache

MAX_HIGHLIGHTED = 20_000
# The most HTML for a text, apart from the colours of its code: so many times its length, and a little more.
GROWTH, SPARE_CHARACTERS = 20, 2000
RULES_PER_CHECK = 16
MAX_DEPTH = 60  # at 100 the parser would drop the rest of the text

# Not `main.py:12` or `Makefile:3`, which only look as if they had a scheme.
ELSEWHERE = re.compile(r"//|(?!file:)[a-z][a-z0-9+.-]{0,30}://|(?:mailto|tel):", re.IGNORECASE)
# Cached HTML serves every task, so it has this in place of the task's address. Quotes in text are escaped.
FILE_LINK = re.compile(r'<a data-file="([^"]*+)"')

_texts, _paragraphs, _blocks = HtmlCache(2_000_000), HtmlCache(1_000_000), HtmlCache(1_000_000)
_too_slow = budget.TooSlow()


def render(text: str, file_url: str = "") -> str:
    """Return the HTML. Links to files lead to `file_url`. With none, they are plain text."""
    html = _texts.get(text) or _render(text)
    return FILE_LINK.sub(lambda link: f'<a href="{file_url}?link={link[1]}"' if file_url else "<a", html)


class _OverBudget(Exception):
    pass


@dataclass
class _Work:
    """What is left for one text."""

    seconds: float
    characters: int
    began: float = field(default_factory=time.thread_time)
    rules: int = 0
    colours: int = 0  # characters of HTML
    final: bool = True  # whether another page would get the same HTML

    @property
    def spent(self) -> float:
        return time.thread_time() - self.began


def _render(text: str) -> str:
    page = budget.for_page()
    if page.markdown <= 0 or _too_slow.has_start_of(text):
        return _plain(text)
    most = GROWTH * len(text) + SPARE_CHARACTERS
    work = _Work(budget.for_text(len(text)), most)
    try:
        html = str(_parser.render(text, {"work": work}))
        html = html if len(html) - work.colours <= most else _plain(text)
    except (_OverBudget, RecursionError):
        html = _plain(text)
    page.markdown -= work.spent
    if work.spent > work.seconds and len(text) > SPARE_CHARACTERS:  # many other messages may begin with a short one
        _too_slow.add(text)
    return _texts.put(text, html) if work.final else html


def _plain(text: str) -> str:
    return f'<p class="said">{direction.lines_as_html(text)}</p>'


def _check_budget(state: Any, *_: object) -> bool:
    """A rule that matches nothing. The parser tries it before each block, line of a block and piece of a line."""
    work = state.env["work"]
    work.rules += 1
    if state.level > MAX_DEPTH or (work.rules % RULES_PER_CHECK == 0 and work.spent > work.seconds):
        raise _OverBudget
    return False


def _reuse_paragraphs(state: StateCore) -> None:
    """Use cached HTML for all but the last paragraph, since a streaming message is rendered many times a second."""
    if state.env.get("references"):  # a link's target may be defined in any paragraph
        return
    for token in [token for token in state.tokens if token.type == "inline" and token.content][:-1]:
        text = token.content
        html = _paragraphs.get(text) or _paragraphs.put(text, _plain_parser.renderInline(text, state.env))
        token.content, token.children = "", [Token("html_inline", "", 0, content=html)]


def _set_directions(state: StateCore) -> None:
    if state.inlineMode or not direction.has_right_to_left(state.src):
        return
    samples: list[tuple[Token, str]] = []  # each open block, with the start of its text
    for token in state.tokens:
        if token.nesting == 1:
            samples.append((token, ""))
        elif token.nesting == -1:
            block, text = samples.pop()
            block.attrSet("dir", direction.direction(text))
        elif token.type == "inline":
            samples = [(block, f"{text} {token.content}"[: direction.SAMPLE]) for block, text in samples]


def _fence(renderer: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    code, language = tokens[index].content, "".join(tokens[index].info.split()[:1])
    html = plain = escape(code)
    if language and 0 < len(code) <= MAX_HIGHLIGHTED:
        try:
            html = _highlighted(code, language) or plain
        except highlighting.NoTimeLeft:
            env["work"].final = False
    env["work"].colours += len(html) - len(plain)
    named = f' class="language-{escape(language)}"' if language else ""
    return f"<pre><code{named}>{html}</code></pre>\n"


def _highlighted(code: str, language: str) -> str:
    """Return highlighted HTML, or "" to leave the code plain."""
    if (html := _blocks.get(key := f"{language} {code}")) is not None:
        return html
    (tokens,) = highlighting.lex(language, [code]) or [[]]
    # A few lexers drop or rewrite some of the text.
    is_whole = "".join(text for _, text in tokens).rstrip("\n") == code.rstrip("\n")
    return _blocks.put(key, "".join(highlighting.span(*token) for token in tokens) if is_whole else "")


def _link(renderer: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    token = tokens[index]
    # One long reference can be used thousands of times, so links are counted before they are written out.
    env["work"].characters -= sum(len(str(value)) for value in token.attrs.values())
    if env["work"].characters < 0:
        raise _OverBudget
    if ELSEWHERE.match(target := str(token.attrs.pop("href"))):
        token.attrs = {"href": target, **token.attrs, "rel": "noreferrer nofollow", "target": "_blank"}
    elif target and not target.startswith("#"):
        token.attrs = {"data-file": quote(unquote(target)), **token.attrs}
    return str(renderer.renderToken(tokens, index, options, env))


def _heading(renderer: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    """An agent's headings are no part of the page's outline."""
    tokens[index].tag = "p"
    if tokens[index].nesting == 1:
        tokens[index].attrSet("class", "heading")
    return str(renderer.renderToken(tokens, index, options, env))


def _cell(renderer: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    """A cell's alignment is an inline style, which the content security policy forbids."""
    tokens[index].attrs.pop("style", None)
    return str(renderer.renderToken(tokens, index, options, env))


class _Parser(MarkdownIt):
    def __init__(self) -> None:
        super().__init__("js-default", {"breaks": True})
        self.disable("image")
        everywhere = ["paragraph", "reference", "blockquote", "list"]
        self.block.ruler.before("table", "check_budget", _check_budget, {"alt": everywhere})
        self.inline.ruler.before("text", "check_budget", _check_budget)
        self.core.ruler.after("block", "set_directions", _set_directions)
        self.add_render_rule("fence", _fence)
        self.add_render_rule("link_open", _link)
        for rule in ("heading_open", "heading_close"):
            self.add_render_rule(rule, _heading)
        for rule in ("th_open", "td_open"):
            self.add_render_rule(rule, _cell)

    def validateLink(self, url: str) -> bool:
        return url.lower().startswith("file:") or super().validateLink(url)


_plain_parser, _parser = _Parser(), _Parser()
_parser.core.ruler.before("inline", "reuse_paragraphs", _reuse_paragraphs)
