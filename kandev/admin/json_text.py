"""Reads the JSON that is typed into the admin's forms."""

import json
from typing import Any

from kandev.core import bounds

INVALID = f"Enter valid JSON, of at most {bounds.MAX_JSON_VALUES:,} values and {bounds.MAX_DEPTH} levels."


class BoundedDecoder(json.JSONDecoder):
    """Raises only `JSONDecodeError`, since Django's field catches no other."""

    def decode(self, text: str, *args: Any, **kwargs: Any) -> Any:  # type: ignore[override]
        if bounds.has_too_many_values(text.encode(errors="replace")):
            raise json.JSONDecodeError(INVALID, "", 0)
        try:
            return super().decode(text, *args, **kwargs)
        except (RecursionError, ValueError) as error:
            raise json.JSONDecodeError(INVALID, "", 0) from error
