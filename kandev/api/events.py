"""`GET /api/v1/events`. A plain ASGI route, so that an open stream holds no thread and no database connection."""

import asyncio
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import parse_qs

from django.conf import settings
from django.contrib.auth import get_user
from django.http import HttpRequest, parse_cookie

from kandev.accounts.browsers import SessionStore
from kandev.accounts.credentials import bearer_token, user_for_token
from kandev.accounts.models import User
from kandev.core.http import Receive, Scope, Send, header, send_error, send_unauthorized
from kandev.core.live import hub
from kandev.core.threads import in_thread
from kandev.projects.models import Workspace

RECHECK_SECONDS = 15
MAX_STREAMS = 1000
MAX_BACKLOG = 10_000
HEADERS = [(b"content-type", b"text/event-stream"), (b"cache-control", b"no-store"), (b"x-accel-buffering", b"no")]


@dataclass(frozen=True)
class Audience:
    user_id: int
    workspace_ids: frozenset[str] | None  # none for an admin, who sees them all

    def may_see(self, event: hub.Event) -> bool:
        if event.user_id is not None:
            return event.user_id == self.user_id
        return event.workspace_id is None or self.workspace_ids is None or event.workspace_id in self.workspace_ids


class Reader(NamedTuple):
    user_id: int
    window: str  # the browser window that holds the stream for all the others, if it is a page's


class EventStreams:
    def __init__(self) -> None:
        self._open: dict[asyncio.Queue[hub.Event | None], Reader] = {}

    def close(self) -> None:
        """End every stream, or the server would wait for them for ever."""
        for queue in self._open:
            queue.put_nowait(None)

    def _end(self, reader: Reader) -> None:
        """End the stream of a window that another has taken over from. A frozen window cannot close its own."""
        for queue, other in self._open.items():
            if other == reader:
                queue.put_nowait(None)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # `?messages=TASK_ID` narrows the frequent `message.updated` to those tasks; an empty value leaves it out.
        query = parse_qs(scope["query_string"].decode("latin-1"), keep_blank_values=True)
        followed = query.get("messages")
        window, replaced = (query.get(name, [""])[0] for name in ("window", "replaces"))
        queue: asyncio.Queue[hub.Event | None] = asyncio.Queue()

        def hear(event: hub.Event) -> None:
            wanted = event.name != "message.updated" or followed is None or event.data["task_id"] in followed
            if wanted and queue.qsize() <= MAX_BACKLOG:
                # A client that is this far behind is disconnected, and reloads everything when it reconnects.
                queue.put_nowait(event if queue.qsize() < MAX_BACKLOG else None)

        async def watch() -> None:
            while (await receive())["type"] != "http.disconnect":
                pass
            queue.put_nowait(None)

        with hub.listening(hear), hub.watching(followed):
            # A page sends the event position at which it was rendered, and is told at once if it missed any events.
            if "since" in query and query["since"] != [str(hub.position())]:
                hear(hub.Event("stale", {}))
            audience = await in_thread(_audience, scope)
            if audience is None:
                return await send_unauthorized(send)
            if scope["method"] != "GET":
                return await send_error(send, 405, "method_not_allowed", "Use GET to read the events.")
            if sum(reader.user_id == audience.user_id for reader in self._open.values()) >= MAX_STREAMS:
                return await send_error(
                    send, 429, "too_many_streams", f"You have {MAX_STREAMS} streams open. Close one."
                )
            watcher = asyncio.create_task(watch())
            if replaced:
                self._end(Reader(audience.user_id, replaced))
            self._open[queue] = Reader(audience.user_id, window)
            try:
                await send({"type": "http.response.start", "status": 200, "headers": HEADERS})
                await _write(send, "retry: 1000\n\n")
                await _relay(scope, send, queue, audience, _unnamed if window else _named)
                await send({"type": "http.response.body"})
            finally:
                del self._open[queue]
                watcher.cancel()
        return None


def _named(event: hub.Event) -> str:
    return f"event: {event.name}\ndata: {json.dumps(event.data)}\n\n"


def _unnamed(event: hub.Event) -> str:
    """Format an event for a window that passes all of them on. `EventSource` cannot listen to every name at once."""
    return f"data: {json.dumps([event.name, event.data])}\n\n"


async def _relay(
    scope: Scope,
    send: Send,
    queue: asyncio.Queue[hub.Event | None],
    audience: Audience | None,
    as_text: Callable[[hub.Event], str],
) -> None:
    """Pass events on. Access is checked again now and then, so that a revoked token or membership ends them."""
    clock = asyncio.get_running_loop().time
    due = clock() + RECHECK_SECONDS
    while audience:
        try:
            async with asyncio.timeout_at(due):
                event = await queue.get()
        except TimeoutError:
            await _write(send, ": still here\n\n")
            audience, due = await in_thread(_audience, scope), clock() + RECHECK_SECONDS
            continue
        if event is None:
            return
        if event.name == "user.access.updated" or (
            event.name.startswith("workspace.") and audience.workspace_ids is not None
        ):
            audience = await in_thread(_audience, scope)
        if audience and audience.may_see(event):
            await _write(send, as_text(event))


async def _write(send: Send, text: str) -> None:
    await send({"type": "http.response.body", "body": text.encode(), "more_body": True})


def _audience(scope: Scope) -> Audience | None:
    authorization = header(scope, "authorization")
    user = user_for_token(bearer_token(authorization)) if authorization else _signed_in_user(scope)
    if user is None:
        return None
    visible = None if user.is_staff else frozenset(Workspace.objects.visible_to(user).values_list("pk", flat=True))
    return Audience(user.pk, visible)


def _signed_in_user(scope: Scope) -> User | None:
    request = HttpRequest()
    request.session = SessionStore(parse_cookie(header(scope, "cookie")).get(settings.SESSION_COOKIE_NAME))
    user = get_user(request)
    return user if isinstance(user, User) else None
