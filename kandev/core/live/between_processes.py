"""On PostgreSQL: events for the other processes over LISTEN and NOTIFY, and which processes are alive.

A process holds an advisory lock on its number for as long as it listens. The database lets go of it when the process
dies, so no heartbeat or timeout is needed.
"""

import json
import secrets
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import astuple
from typing import Any

from django.db import connection

from kandev.core.live import hub

CHANNEL = "kandev"
ALIVE = 0x6B616E65
NUMBER = secrets.randbelow(2**31 - 1) + 1


def shared() -> bool:
    return connection.vendor == "postgresql"


def notify(events: Sequence[hub.Event]) -> None:
    payloads = [json.dumps([NUMBER, *astuple(event)]) for event in events]
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_notify(%s, payload) FROM unnest(%s::text[]) AS payload", [CHANNEL, payloads])


def living() -> set[int]:
    """The numbers of the processes that are up. On SQLite there is only this one."""
    if not shared():
        return {NUMBER}
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT objid FROM pg_locks WHERE locktype = 'advisory' AND classid = %s AND objsubid = 2 "
            "AND database = (SELECT oid FROM pg_database WHERE datname = current_database())",
            [ALIVE],
        )
        return {number for (number,) in cursor.fetchall()}


@asynccontextmanager
async def joined() -> AsyncIterator[Any]:
    """Register this process as alive, and yield the connection for `relay`."""
    from psycopg import AsyncConnection

    from kandev.core.postgres.sessions import SET_UP

    options = connection.get_connection_params()
    for only_for_django in ("cursor_factory", "context"):
        options.pop(only_for_django, None)
    async with await AsyncConnection.connect(**options, autocommit=True) as line:
        await line.execute(SET_UP)
        await line.execute("SET idle_session_timeout = 0")
        await line.execute("SELECT pg_advisory_lock(%s, %s)", [ALIVE, NUMBER])
        await line.execute(f"LISTEN {CHANNEL}")
        hub.deliver(hub.Event("stale", {}))  # what happened before now was not heard
        yield line


async def relay(line: Any) -> None:
    """Deliver other processes' events until the connection is lost. The others then treat this process as dead."""
    async for notice in line.notifies():
        sender, *event = json.loads(notice.payload)
        if sender != NUMBER:
            hub.deliver(hub.Event(*event))
