"""A profile's environment variables.

Interfaces take and show `{key, value, secret}`. A plain variable is stored as `{key, value}` and a secret as
`{key, sealed}`, encrypted; an empty `sealed` is a secret whose value has yet to be entered.
"""

import base64
import hashlib
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from django.conf import settings

from kandev.core.records import text_problem
from kandev.errors import Conflict, Invalid

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

Stored = list[dict[str, str]]

KEY = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,199}")
MAX_VARIABLES = 200


def seal(submitted: Sequence[Mapping[str, Any]], stored: Stored) -> Stored:
    """What to store for a submitted list. A secret that comes without a value keeps the stored one."""
    if len(submitted) > MAX_VARIABLES:
        raise Invalid(f"A profile holds at most {MAX_VARIABLES} variables. Remove some.", field="env_vars")
    before = {item["key"]: item for item in stored}
    after: dict[str, dict[str, str]] = {}
    for item in submitted:
        key, value = item["key"].strip(), item.get("value") or ""
        if not KEY.fullmatch(key):
            raise Invalid(f"{key!r} is not a variable name. Use letters, digits and underscores.", field="env_vars")
        if key in after:
            raise Invalid(f"{key} is listed twice. Remove one.", field="env_vars")
        if problem := text_problem(value):
            raise Invalid(f"The value of {key}: {problem}", field="env_vars")
        if not item.get("secret") and not value and "sealed" in before.get(key, {}):
            raise Invalid(f"{key} is a secret. Mark it as one to keep it, or give it a value.", field="env_vars")
        if not item.get("secret"):
            after[key] = {"key": key, "value": value}
        elif value:
            after[key] = {"key": key, "sealed": encrypt(value)}
        else:
            after[key] = {"key": key, "sealed": before.get(key, {}).get("sealed", "")}
    return list(after.values())


def public(stored: Stored) -> list[dict[str, Any]]:
    """The list as interfaces show it, without the values of secrets."""
    return [
        {"key": item["key"], "value": item.get("value", ""), "secret": "sealed" in item}
        | ({"missing": True} if "sealed" in item and not _readable(item) else {})
        for item in stored
    ]


def reveal(stored: Stored) -> dict[str, str]:
    """The variables for a launch."""
    return {item["key"]: _unseal(item) if "sealed" in item else item["value"] for item in stored}


def secret_values(stored: Stored) -> list[str]:
    """What must be masked in a command's output."""
    return [_unseal(item) for item in stored if "sealed" in item]


def encrypt(value: str) -> str:
    return _cipher().encrypt(value.encode()).decode()


def _readable(item: Mapping[str, str]) -> bool:
    try:
        _unseal(item)
    except Conflict:
        return False
    return True


def _unseal(item: Mapping[str, str]) -> str:
    from cryptography.fernet import InvalidToken

    try:
        return _cipher().decrypt(item["sealed"].encode()).decode()
    except InvalidToken:
        message = f"The secret {item['key']} is missing. Enter its value in the profile, then retry."
        raise Conflict(message, code="secret_missing") from None


def _cipher() -> "Fernet":
    from cryptography.fernet import Fernet  # several megabytes, which only those with secrets need

    return Fernet(base64.urlsafe_b64encode(hashlib.sha256(settings.SECRETS_KEY.encode()).digest()))
