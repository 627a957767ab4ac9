"""Keeps an agent's calls to Kandev, which carry its token, away from the user's proxy."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from urllib.parse import urlsplit

from kandev.executors.paths import ExecutorPath

PROXY_VARIABLES = ("http_proxy", "https_proxy", "all_proxy")
EXCEPTION_VARIABLES = ("no_proxy", "NO_PROXY")
LOOPBACK = "127.0.0.1"  # OpenCode passes the token to a server of its own there
ENV_FILE_BYTES = 2**20
ENV_LINE = re.compile(r"""^ *+(?:export +)?((?:https?|all|no)_proxy) *+= *+["']?([^"'#\0\r\n]{0,4000})""", re.I | re.M)


def in_env_files(files: Iterable[ExecutorPath]) -> dict[str, str]:
    """Return the proxy variables that these `.env` files set. An earlier file wins."""
    found: dict[str, str] = {}
    for file in files:
        with suppress(OSError):
            lines = ENV_LINE.findall(file.read(ENV_FILE_BYTES).decode(errors="replace"))
            found = {name: value.strip() for name, value in lines} | found
    return found


def bypass_variables(env: Mapping[str, str], url: str) -> dict[str, str]:
    """Return the variables that add the URL's host to the user's own exceptions. Without a proxy there are none."""
    host = urlsplit(url).hostname
    proxies = [name for name, value in env.items() if value and name.lower() in PROXY_VARIABLES]
    if not (host and proxies):
        return {}
    # Programs differ in which spelling they read first, and read the other where that is empty.
    either = next(filter(None, map(env.get, EXCEPTION_VARIABLES)), "")
    theirs = {name: [entry.strip() for entry in (env.get(name) or either).split(",")] for name in EXCEPTION_VARIABLES}
    if all(entries == ["*"] for entries in theirs.values()):
        # That means no proxy at all. But Codex applies it only to names, and curl only while it stands alone.
        return dict.fromkeys(proxies, "")
    ours = [host, f"[{host}]", LOOPBACK] if ":" in host else [host, LOOPBACK]  # Node wants IPv6 in brackets
    return {name: ",".join(dict.fromkeys(filter(None, entries + ours))) for name, entries in theirs.items()}
