"""The style sheets. A page carries those that it needs inline, which saves a round trip before first paint."""

import base64
import hashlib
import re
from functools import cache

from django.conf import settings


@cache
def sheets() -> dict[str, str]:
    folder = settings.ASSETS_DIR / "static" / "css"
    return {path.stem: _squeeze(path.read_text(encoding="utf-8")) for path in sorted(folder.glob("*.css"))}


def hashes() -> list[str]:
    """Return the hashes that allow exactly these sheets in the content security policy."""
    return [f"'sha256-{base64.b64encode(hashlib.sha256(css.encode()).digest()).decode()}'" for css in sheets().values()]


def _squeeze(css: str) -> str:
    return " ".join(re.sub(r"/\*.*?\*/", "", css, flags=re.DOTALL).split())
