"""The address of a remote repository."""

import re
from urllib.parse import unquote

from kandev.errors import Invalid

TRANSPORTS = ("https", "http", "ssh", "file")
MAX_LENGTH = 2000
WITH_SCHEME = re.compile(rf"(?:{'|'.join(TRANSPORTS)})://(?![-@])(?![^/]*@-).+")
SCP_LIKE = re.compile(r"(?:\w[\w.-]*@)?\w[\w.-]+:(?![-:]|//)[^@]+")
# The second alternative matches a password with a slash in it, which differs from a port by not being a number.
CREDENTIALS = re.compile(r"([a-z][a-z0-9+]{0,20})://([^/:\s\[]*:(?!\d*/)\S*|[^/\s]*)@", re.IGNORECASE)


def is_address(typed: str) -> bool:
    """Return whether this is an address rather than a path. As in git, an address has a colon before any slash."""
    return ":" in typed.partition("/")[0]


def checked_address(typed: str) -> str:
    address = typed.strip().strip("\"'")
    known = WITH_SCHEME.fullmatch(address) or SCP_LIKE.fullmatch(address)
    if not known or not address.isprintable() or len(address) > MAX_LENGTH:
        raise Invalid(
            "Kandev cannot clone from that address. Give one that starts with https://, http://, ssh:// or file://, "
            "or one like git@example.com:team/project.git.",
            field="url",
        )
    return address


def without_credentials(text: str) -> str:
    """Remove credentials from the addresses in the text.

    Only SSH keeps the user name, which over HTTP may be a token.
    """

    def bare(found: re.Match[str]) -> str:
        return f"ssh://{found[2].partition(':')[0]}@" if found[1] == "ssh" else f"{found[1]}://"

    if "@" not in text:
        return text
    # Only up to each word's last @: where none follows, the pattern would search the rest again from each scheme.
    words = (word.rpartition("@") for word in re.split(r"(\s+)", text))
    return "".join(CREDENTIALS.sub(bare, start + at) + rest for start, at, rest in words)


def project_name(address: str) -> str:
    """The address's last part, as a safe name for a folder."""
    last = re.split("[/:]", without_credentials(address).rstrip("/").removesuffix(".git").rstrip("/"))[-1]
    return re.sub(r"[^\w.-]+", "-", unquote(last)).strip(".-")[:60] or "repository"
