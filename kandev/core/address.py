"""Where people reach this installation, for links that are made outside a request."""

import os
import re

from django.conf import settings

from kandev.errors import Invalid

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 38429


def configured_url() -> str:
    url = os.environ.get("KANDEV_URL", "").strip().rstrip("/").lower()
    if url and not re.fullmatch(r"https?://([\w.-]+|\[[0-9a-f:]+\])(:\d+)?", url):
        raise Invalid(
            "KANDEV_URL must be an address with no path, such as https://kandev.example.com. Fix or unset it."
        )
    return url


def in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def remember(url: str) -> None:
    (settings.DATA_DIR / "server.url").write_text(url)


def has_served() -> bool:
    return bool((settings.DATA_DIR / "server.url").exists())


def public_url() -> str:
    """KANDEV_URL, or else where the server last listened: on the network if it did, so that others can reach it."""
    remembered = settings.DATA_DIR / "server.url"
    return settings.PUBLIC_URL or (
        remembered.read_text() if remembered.exists() else f"http://{DEFAULT_HOST}:{DEFAULT_PORT}"
    )


def url_for_others() -> str:
    """Return the base URL for a link that is opened on another device, where a loopback address would not work."""
    return settings.PUBLIC_URL or settings.NETWORK_URL or public_url()
