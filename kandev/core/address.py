"""Where people reach this installation, for links that are made outside a request."""

from django.conf import settings

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 38429


def remember(url: str) -> None:
    (settings.DATA_DIR / "server.url").write_text(url)


def public_url() -> str:
    """KANDEV_URL, or else where the server last listened."""
    remembered = settings.DATA_DIR / "server.url"
    return settings.PUBLIC_URL or (
        remembered.read_text() if remembered.exists() else f"http://{DEFAULT_HOST}:{DEFAULT_PORT}"
    )
