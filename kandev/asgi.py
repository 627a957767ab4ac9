"""The ASGI application: Django's pages and API, the event streams, /mcp, and the runner on the same loop."""

import asyncio
import gc
import logging
import time
from collections.abc import Awaitable, Callable, MutableMapping
from contextlib import AsyncExitStack
from importlib import import_module
from types import ModuleType
from typing import Any

from a2wsgi import WSGIMiddleware
from django.conf import settings
from django.core.wsgi import get_wsgi_application

from kandev.api.events import EventStreams
from kandev.core import bounds, disk
from kandev.core.http import Receive, Scope, Send, header, send_error
from kandev.core.live import between_processes
from kandev.core.rates import RateLimit
from kandev.core.threads import in_thread
from kandev.utilities.calls import recover_calls

App = Callable[[Scope, Receive, Send], Awaitable[None]]

PAGE_THREADS = 32
# Slow merges and clones can occupy every page thread, so requests that stop agents have their own threads.
STOP_THREADS = 4
STOPS = ("/stop", "/stop-all", "/pause")
# These take a second to import, so they wait until the first page has been served, or until they are needed.
SLOW_MODULES = ("kandev.runner.runner", "kandev.mcp.server", "kandev.api.urls")
WARM_UP_SECONDS = 1.0
RESERVE_SECONDS = 30
MAX_HEADER_BYTES = 64 * 2**10


class Application:
    def __init__(self, local_url: str, *, pages: bool = True, agents: bool = True) -> None:
        """A worker has no `pages`: it serves only /mcp, to its own agents."""
        self._pages, self._agents = pages, agents
        self.streams = EventStreams()
        self._rate = RateLimit(settings.REQUESTS_PER_SECOND)
        self._local_url = local_url
        # The views are synchronous. Under WSGI a request stays on one thread, which keeps its database connection.
        django: Any = get_wsgi_application()
        self._django: Any = WSGIMiddleware(django, workers=PAGE_THREADS)
        self._stops: Any = WSGIMiddleware(django, workers=STOP_THREADS)
        self._wanted = asyncio.Event()
        self._loaded = asyncio.Event()
        self._stopping = asyncio.Event()
        self._mcp: App | None = None
        self.failed = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._lifespan(receive, send)
        elif not self._rate.allows((scope.get("client") or [""])[0], time.monotonic()):
            message = f"This address sends more than {self._rate.per_second:g} requests a second. Wait a moment."
            await send_error(send, 429, "too_many_requests", message)
        elif sum(len(name) + len(value) for name, value in scope["headers"]) > MAX_HEADER_BYTES:
            message = f"This request's headers are larger than {MAX_HEADER_BYTES // 2**10} KiB. Clear your cookies."
            await send_error(send, 431, "too_large", message)
        elif not self._pages and scope["path"] not in ("/mcp", "/health"):
            await send_error(send, 404, "not_found", "This is a worker. The pages are on Kandev's own address.")
        elif scope["path"] == "/api/v1/events":
            await self.streams(scope, receive, send)
        elif (body := await _read_body(scope, receive, send)) is not None:
            if scope["method"] != "GET":
                disk.make_room(for_agents=scope["path"].startswith("/mcp"))
            app = await self._route(scope)
            await app(_as_read(scope, len(body)), _replay(body, receive), send)

    async def _route(self, scope: Scope) -> App:
        if scope["method"] != "GET" or scope["path"].startswith(("/mcp", "/api/")):
            self._wanted.set()
        if (path := scope["path"].rstrip("/")) != "/mcp":
            return self._stops if path.endswith(STOPS) else self._django  # type: ignore[no-any-return]
        await self._loaded.wait()
        assert self._mcp
        return self._mcp

    async def _lifespan(self, receive: Receive, send: Send) -> None:
        await receive()
        async with AsyncExitStack() as stack:
            if between_processes.shared():
                listener = await stack.enter_async_context(between_processes.joined())
                relay = asyncio.create_task(between_processes.relay(listener))
                relay.add_done_callback(self._stop_on_failure)
                stack.callback(relay.cancel)
            stack.callback(asyncio.create_task(_keep_reserve()).cancel)
            work = asyncio.create_task(self._work())
            work.add_done_callback(self._stop_on_failure)
            await send({"type": "lifespan.startup.complete"})
            await receive()
            self._stopping.set()
            self._wanted.set()
            await work
        await send({"type": "lifespan.shutdown.complete"})

    def _stop_on_failure(self, work: asyncio.Task[None]) -> None:
        """Stop the server if the runner or the event relay dies. Otherwise it would look healthy and do nothing."""
        if not work.cancelled() and work.exception():
            logging.getLogger(__name__).critical("Kandev cannot go on, and stops", exc_info=work.exception())
            self.failed = True
            self._stopping.set()  # the agents first: the others may be taking over their tasks

    async def _work(self) -> None:
        asyncio.get_running_loop().call_later(WARM_UP_SECONDS, self._wanted.set)
        await self._wanted.wait()
        if self._stopping.is_set():
            return
        runner, mcp, _ = await asyncio.to_thread(_import_slow_modules)
        gc.collect()
        gc.freeze()  # or each full collection walks all that was imported, and a page waits for it
        async with mcp.serving() as self._mcp:
            self._loaded.set()
            if self._agents:
                await runner.Runner(f"{self._local_url}/mcp").run(until=self._stopping)
            else:
                await self._stopping.wait()
                await in_thread(recover_calls, leaving=True)


async def _keep_reserve() -> None:
    while True:
        await asyncio.to_thread(disk.refill_reserve)
        await asyncio.sleep(RESERVE_SECONDS)


def _import_slow_modules() -> list[ModuleType]:
    return [import_module(name) for name in SLOW_MODULES]


async def _read_body(scope: Scope, receive: Receive, send: Send) -> bytes | None:
    """Read the whole body, so that a slow upload occupies no thread. Return None if too large or disconnected."""
    limit = settings.MAX_MESSAGE_BODY_BYTES if _may_carry_images(scope) else settings.MAX_BODY_BYTES
    body, more = bytearray(), True
    too_large = int(header(scope, "content-length") or 0) > limit
    while more and not too_large:
        message = await receive()
        if message["type"] == "http.disconnect":
            return None
        body += message.get("body", b"")
        more, too_large = message.get("more_body", False), len(body) > limit
    if too_large:
        await send_error(send, 413, "too_large", f"This request is larger than {limit // 2**20} MiB. Send less.")
        return None
    content = bytes(body)
    if scope["path"].startswith("/mcp") and bounds.has_too_many_values(content):  # the API's parser checks its own
        await send_error(send, 400, "invalid", bounds.TOO_MANY_VALUES)
        return None
    return content


def _may_carry_images(scope: Scope) -> bool:
    if scope["path"].startswith("/api/"):
        return bool(scope["path"].endswith("/messages"))
    return scope["path"].endswith("/send/") and header(scope, "content-type").startswith("multipart/")


def _as_read(scope: Scope, length: int) -> Scope:
    headers = [pair for pair in scope["headers"] if pair[0] not in (b"content-length", b"transfer-encoding")]
    # Behind TLS every request counts as secure, whichever headers the proxy sends.
    return {
        **scope,
        "scheme": "https" if settings.BEHIND_TLS else "http",
        "headers": [*headers, (b"content-length", str(length).encode())],
    }


def _replay(body: bytes, receive: Receive) -> Receive:
    unread: list[MutableMapping[str, Any]] = [{"type": "http.request", "body": body}]

    async def replay() -> MutableMapping[str, Any]:
        return unread.pop() if unread else await receive()

    return replay
