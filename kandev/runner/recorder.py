"""The runner's only database writer. It batches all agents' output, and runs other writes in order after it."""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any, ParamSpec, TypeVar

from django.db import DEFAULT_DB_ALIAS, InterfaceError, OperationalError, connection, connections, transaction

from kandev.core import disk
from kandev.errors import database_code, is_disk_full
from kandev.sessions import messages
from kandev.sessions.models import Message, MessageType, Session

logger = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")

GATHER_SECONDS = 0.003  # the agents of one poll interval are not all read in the same instant
BATCH_SECONDS = 0.015  # other writers get their turn
RETRY_SECONDS = 1.0
# Code prefixes of transient errors. SQLite reports a full quota as a failed write.
LOCKED = ("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_PROTOCOL", "55P03", "40001", "40P01")
NO_ROOM = ("SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE")
DISCONNECTED = ("08", "57P", "53300")
NOT_STORED = "Part of what the agent sent could not be stored, and is missing here. Kandev's log has the cause."


@dataclass(eq=False)
class Entry:
    """A message that is being written. It has an id once its first batch is stored."""

    session: Session
    type: str
    id: int | None = None
    refused: bool = False


@dataclass
class Change:
    fields: dict[str, Any] = field(default_factory=dict)
    appended: list[str] = field(default_factory=list)


class Recorder:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="recorder", initializer=self._connect)
        self._pending: dict[Entry, Change] = {}
        self._dirty = asyncio.Event()
        self.retrying = True

    def append(self, entry: Entry, text: str) -> None:
        self._change(entry).appended.append(text)

    def put(self, entry: Entry, **fields: Any) -> None:
        self._change(entry).fields.update(fields)

    def call(self, work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> asyncio.Future[T]:
        """Run database work after all that was recorded so far. It runs even if nobody waits for it."""
        self._flush()
        return self._submit(partial(self._retry, partial(work, *args, **kwargs)))

    async def run(self) -> None:
        while await self._dirty.wait():
            await asyncio.sleep(GATHER_SECONDS)
            if batch := self._flush():
                await asyncio.wait([batch])
            await asyncio.sleep(BATCH_SECONDS)

    def _connect(self) -> None:
        """Use `CertainConnection` on PostgreSQL, where the reply to a commit can be lost on the network."""
        if connection.vendor == "postgresql":
            from kandev.runner.commits import CertainConnection  # it needs the PostgreSQL extra

            connections[DEFAULT_DB_ALIAS] = CertainConnection(self._retry)

    def _change(self, entry: Entry) -> Change:
        self._dirty.set()
        return self._pending.setdefault(entry, Change())

    def _flush(self) -> asyncio.Future[None] | None:
        self._dirty.clear()
        batch, self._pending = self._pending, {}
        return self._submit(partial(self._store_all, batch)) if batch else None

    def _submit(self, work: Callable[[], T]) -> asyncio.Future[T]:
        job = asyncio.get_running_loop().run_in_executor(self._thread, work)
        job.add_done_callback(asyncio.Future.exception)  # of no interest once its caller has been cancelled
        return asyncio.shield(job)

    def _retry(self, work: Callable[[], T]) -> T:
        """Run the work, and retry while the database is locked or disconnected, or the disk is full."""
        while True:
            try:
                return work()
            except (OperationalError, InterfaceError) as error:
                if not (self.retrying and _can_pass(error)):
                    logger.error("The database refused a write (%s). It is not tried again.", error)
                    raise
                logger.warning("The database refused a write (%s). Trying again.", error)
                connection.close_if_unusable_or_obsolete()
                disk.make_room(for_agents=True)
                time.sleep(RETRY_SECONDS)

    def _store_all(self, batch: dict[Entry, Change]) -> None:
        """Store a batch. If one entry fails, the others are still stored, and its conversation gets a warning."""
        try:
            self._retry(partial(_store, batch))
        except Exception as error:
            if _can_pass(error):  # Kandev is stopping, and each entry would wait as long again
                raise
            if len(batch) > 1:
                for entry, change in batch.items():
                    self._store_all({entry: change})
                return
            [entry] = batch
            if not entry.refused:
                entry.refused = True
                logger.exception("A message of session %s could not be stored", entry.session.pk)
                warning = Entry(entry.session, MessageType.WARNING, refused=True)
                self._store_all({warning: Change({"text": NOT_STORED, "data": {"code": "not_stored"}})})


def _can_pass(error: Exception) -> bool:
    if not isinstance(error, OperationalError | InterfaceError):
        return False
    if code := database_code(error):
        return is_disk_full(error) or code.startswith((*LOCKED, *NO_ROOM, *DISCONNECTED))
    return connection.vendor == "postgresql"  # its server gives each error a code, so it was not reached


def _store(batch: dict[Entry, Change]) -> None:
    with transaction.atomic():
        revision = messages.next_revision(len(batch))
        sessions = {entry.session for entry in batch}
        sequences = enumerate(batch, start=revision - len(batch) + 1)
        new = {
            entry: _message(entry, batch[entry], sequence, revision)
            for sequence, entry in sequences
            if entry.id is None
        }
        if new:
            # A task may be deleted while its last messages are still being written.
            living = set(Session.objects.filter(pk__in=[one.pk for one in sessions]).values_list("pk", flat=True))
            Message.objects.bulk_create(message for message in new.values() if message.session_id in living)
        stored = [(entry.id, change) for entry, change in batch.items() if entry.id is not None]
        for pk, change in stored:
            if change.fields:
                Message.objects.filter(pk=pk).update(revision=revision, **change.fields)
        if appended := {pk: "".join(change.appended) for pk, change in stored if change.appended}:
            _append(appended, revision)
        messages.announce(sessions)
    for entry, message in new.items():
        entry.id = message.pk


def _append(texts: dict[int, str], revision: int) -> None:
    """Append text to messages in one raw SQL statement.

    The ORM's statement would cost more to build than to run, and each extra statement waits for the GIL.
    """
    pairs: list[Any] = [value for pair in texts.items() for value in pair]
    cases, ids = " WHEN %s THEN %s" * len(texts), ", ".join(["%s"] * len(texts))
    with connection.cursor() as cursor:
        cursor.execute(
            f"UPDATE {Message._meta.db_table} SET text = text || CASE id{cases} END, revision = %s WHERE id IN ({ids})",
            [*pairs, revision, *texts],
        )


def _message(entry: Entry, change: Change, sequence: int, revision: int) -> Message:
    fields = {"type": entry.type, "text": "".join(change.appended)} | change.fields
    return Message(
        session_id=entry.session.pk,
        task_id=entry.session.task_id,
        sequence=sequence,
        revision=revision,
        **fields,
    )
