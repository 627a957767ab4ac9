"""Small pieces for the routes that speak ASGI directly."""

import json
from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any

Scope = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[MutableMapping[str, Any]]]
Send = Callable[[MutableMapping[str, Any]], Awaitable[None]]

UNAUTHORIZED = "Send a valid token as “Authorization: Bearer TOKEN”. “kandev token” prints a new one."


def header(scope: Scope, name: str) -> str:
    return next((str(value, "latin-1") for key, value in scope["headers"] if key == name.encode()), "")


async def send_error(send: Send, status: int, code: str, message: str) -> None:
    headers = [(b"content-type", b"application/json"), *([(b"www-authenticate", b"Bearer")] if status == 401 else [])]
    headers += [(b"retry-after", b"1")] if status in (429, 503) else []
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": json.dumps({"error": message, "code": code}).encode()})


async def send_unauthorized(send: Send) -> None:
    await send_error(send, 401, "unauthorized", UNAUTHORIZED)
