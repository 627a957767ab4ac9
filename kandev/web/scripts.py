"""Serves the pages' scripts without comments, and those that `base.js` lists as one file, to keep a first load small.

The sources are plain modules, which also run as they are. They keep to one-line strings and to the plainest forms of
import and export, which `tests/web/test_scripts.py` checks.
"""

import re
from collections.abc import Callable
from functools import cache

from django.conf import settings
from django.http import HttpRequest, HttpResponse

BASE = "base.js"
IMPORT = re.compile(r'^import (?:\{[\w, ]+\} from )?"\./([\w-]+\.js)";$', re.MULTILINE)
EXPORT = re.compile(r"^export (?=(?:const|function|async function) (\w+))", re.MULTILINE)
# The static files' prefix changes when any of them does.
HEADERS = {"Content-Type": "text/javascript; charset=utf-8", "Cache-Control": "max-age=315360000, public, immutable"}

View = Callable[[HttpRequest], HttpResponse]


def serve_scripts(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        script = scripts().get(request.path) if request.method == "GET" else None
        return get_response(request) if script is None else HttpResponse(script, headers=HEADERS)

    return middleware


@cache
def scripts() -> dict[str, str]:
    """The scripts by their addresses."""
    paths = (settings.ASSETS_DIR / "static" / "js").glob("*.js")
    sources = {path.name: stripped(path.read_text(encoding="utf-8")) for path in paths}
    joined = IMPORT.findall(sources[BASE])

    def from_base(found: re.Match[str]) -> str:
        return found[0].replace(found[1], BASE) if found[1] in joined else found[0]

    served = {name: IMPORT.sub(from_base, source) for name, source in sources.items()}
    served |= dict.fromkeys(joined, f'export * from "./{BASE}";')
    served[BASE] = "".join(_scoped(sources[name]) for name in joined)
    return {f"{settings.STATIC_URL}js/{name}": script for name, script in served.items()}


def stripped(source: str) -> str:
    """Remove indentation, and comments that have a line of their own."""
    return re.sub(r"(?m)^ *(//.*)?", "", source)


def _scoped(source: str) -> str:
    """Wrap a module in a function, so that only what it exports is seen by the modules after it."""
    names = ", ".join(EXPORT.findall(source))
    body = EXPORT.sub("", IMPORT.sub("", source))
    return f"export const {{{names}}} = (() => {{\n{body}\nreturn {{{names}}};\n}})();\n"
