"""An agent's Markdown as safe HTML. Raw HTML stays text, and images stay off, since loading one tells its host."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

MAX_HIGHLIGHTED = 20_000

_formatter = HtmlFormatter(nowrap=True, classprefix="t-")


@lru_cache(maxsize=256)
def _highlighted(code: str, language: str, _attributes: str) -> str:
    """Nothing, where the code is better left plain."""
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


_parser = MarkdownIt("js-default", {"highlight": _highlighted, "breaks": True}).disable("image")
for _rule in ("heading_open", "heading_close", "link_open", "th_open", "td_open"):
    _parser.add_render_rule(_rule, _adapt)


@lru_cache(maxsize=256)
def render(text: str) -> str:
    return str(_parser.render(text))
