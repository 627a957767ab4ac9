"""JSON-RPC frames, one a line. The library's own reader has no size limit, and some bad lines end it."""

import asyncio
import json
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import takewhile

from kandev.acp.chunks import is_chunk, joined
from kandev.acp.polling import Poller
from kandev.acp.values import Json, fields

MAX_FRAME_MB = 64
MAX_VALUES = 500_000  # once parsed, a value takes many times the three bytes that it can take in a frame
READ_BYTES = 2**18

_poller = Poller()


class Frames:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer
        self._unfinished = bytearray()
        self._ready: deque[Json] = deque()
        self._streaming = False
        self.overflow = ""  # the bound that a frame went past, which ends the stream
        self.is_watched: Callable[[], bool] = lambda: True

    async def send(self, message: Json) -> None:
        # The reader also sees the closed pipe, and fails the requests that wait for an answer.
        if not self._writer.is_closing():
            self._writer.write(json.dumps(message).encode() + b"\n")
            with suppress(ConnectionError):
                await self._writer.drain()

    async def receive(self) -> Json | None:
        """Return the next frame, or None at the end of the stream. Lines that are not frames are skipped."""
        while not self._ready:
            if self.overflow or not (lines := await self._lines()):
                return None
            if len(fitting := list(takewhile(_has_few_values, lines))) < len(lines):
                self.overflow = f"{MAX_VALUES:,} values"
            self._ready.extend(joined(_parsed(fitting)))
            self._streaming &= bool(self._ready) and is_chunk(self._ready[-1])
        return self._ready.popleft()

    async def close(self) -> None:
        self._writer.close()

    async def _lines(self) -> list[bytearray]:
        """Return the complete lines that have arrived, or an empty list at the end of the stream."""
        if self._streaming:
            await asyncio.sleep(_poller.pause(time.monotonic(), watched=self.is_watched()))
        while True:
            data = await self._reader.read(READ_BYTES)
            head, newline, _ = data.partition(b"\n")
            if len(self._unfinished) + len(head) > MAX_FRAME_MB * 2**20:
                self.overflow = f"{MAX_FRAME_MB} MB"
                return []
            self._unfinished += data
            if newline:
                self._streaming = len(data) < READ_BYTES  # else more is waiting already
                *lines, self._unfinished = self._unfinished.split(b"\n")
                return lines
            if not data:
                last, self._unfinished = self._unfinished, bytearray()
                return [last] if last else []


def _has_few_values(line: bytearray) -> bool:
    if len(line) <= MAX_VALUES or _separators(line) <= MAX_VALUES:
        return True
    unescaped = bytes(line).replace(b"\\\\", b"").replace(b'\\"', b"")
    if unescaped.count(b'"') > 4 * MAX_VALUES:
        return False
    return _separators(b"".join(unescaped.split(b'"')[::2])) <= MAX_VALUES  # those outside strings


def _separators(json_text: bytes | bytearray) -> int:
    return sum(map(json_text.count, (b",", b"[", b"{")))


def _parsed(lines: Iterable[bytearray]) -> Iterator[Json]:
    for line in lines:
        with suppress(ValueError, RecursionError):
            if frame := fields(json.loads(line.decode(errors="replace"))):
                if not isinstance(frame.get("error", {}), dict):
                    frame["error"] = {"message": str(frame["error"])}
                yield frame
