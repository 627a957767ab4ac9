"""Renders an agent's Markdown as safe HTML. Raw HTML stays text. Images are off, since loading one alerts its host."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

MAX_HIGHLIGHTED = 20_000

_formatter = HtmlFormatter(nowrap=True, classprefix="t-")


@lru_cache(maxsize=256)
def _highlighted(code: str, language: str, _attributes: str) -> str:
    """Return highlighted HTML, or "" to leave the code plain."""
    try:
        lexer = get_lexer_by_name(language, stripnl=False) if language and len(code) <= MAX_HIGHLIGHTED else None
    except ClassNotFound:
        return ""
    return highlight(code, lexer, _formatter) if lexer else ""


def _adapt(renderer: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    token = tokens[index]
    if token.type.startswith("heading"):  # an agent's headings are no part of the page's outline
        token.tag, token.attrs = "p", {"class": "heading"} if token.nesting == 1 else {}
    elif token.type == "link_open":
        token.attrs |= {"rel": "noreferrer nofollow", "target": "_blank"}
    else:  # a cell's alignment is an inline style, which the content security policy forbids
        token.attrs = {}
    return str(renderer.renderToken(tokens, index, options, env))


def _new_parser() -> MarkdownIt:
    parser = MarkdownIt("js-default", {"highlight": _highlighted, "breaks": True}).disable("image")
    for rule in ("heading_open", "heading_close", "link_open", "th_open", "td_open"):
        parser.add_render_rule(rule, _adapt)
    return parser


@lru_cache(maxsize=2048)
def _paragraph(text: str) -> str:
    return str(_plain_parser.renderInline(text))


def _reuse_paragraphs(state: StateCore) -> None:
    """Use cached HTML for all but the last paragraph, since a streaming message is rendered many times a second."""
    if state.env.get("references"):  # a link's target may be defined in any paragraph
        return
    for token in [token for token in state.tokens if token.type == "inline"][:-1]:
        token.content, token.children = "", [Token("html_inline", "", 0, content=_paragraph(token.content))]


_plain_parser, _parser = _new_parser(), _new_parser()
_parser.core.ruler.before("inline", "reuse_paragraphs", _reuse_paragraphs)


@lru_cache(maxsize=256)
def render(text: str) -> str:
    return str(_parser.render(text))
