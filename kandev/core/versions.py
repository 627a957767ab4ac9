"""Acting only on what was shown: an action carries the version of the facts that the person saw."""

import hashlib
import json

from kandev.errors import Conflict


def version_of(*facts: object) -> str:
    """A short string that changes whenever one of the facts does."""
    return hashlib.sha256(json.dumps(facts, sort_keys=True, default=str).encode()).hexdigest()[:16]


def require_seen(seen: str | None, version: str, message: str, **details: object) -> None:
    """Refuse the action if the person saw another version. Only an API caller may leave `seen` out, as `None`."""
    if seen not in (None, version):
        raise Conflict(message, code="changed", **details)  # type: ignore[arg-type]
