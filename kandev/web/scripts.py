"""Serves the pages' scripts without their comments and indentation, which are a fifth of what they would transfer."""

import re
from collections.abc import Callable
from functools import cache

from django.conf import settings
from django.http import HttpRequest, HttpResponse

# The static files' prefix changes when any of them does.
HEADERS = {"Content-Type": "text/javascript; charset=utf-8", "Cache-Control": "max-age=315360000, public, immutable"}

View = Callable[[HttpRequest], HttpResponse]


@cache
def scripts() -> dict[str, str]:
    """The scripts by their addresses. Each line keeps its number, so that an error can be found in the source."""
    return {
        f"{settings.STATIC_URL}js/{path.name}": re.sub(r"(?m)^ *(//.*)?", "", path.read_text(encoding="utf-8"))
        for path in (settings.ASSETS_DIR / "static" / "js").glob("*.js")
    }


def serve_scripts(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        script = scripts().get(request.path) if request.method == "GET" else None
        return get_response(request) if script is None else HttpResponse(script, headers=HEADERS)

    return middleware
