"""JSON-RPC frames, one a line. The library's own reader has no size limit, and some bad lines end it."""

import asyncio
import json
from contextlib import suppress

from kandev.acp.values import Json, fields

MAX_FRAME_MB = 64


class Frames:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer
        self.overflowed = False

    async def send(self, message: Json) -> None:
        # The reader sees the end too, and fails what waits for an answer.
        if not self._writer.is_closing():
            self._writer.write(json.dumps(message).encode() + b"\n")
            with suppress(ConnectionError):
                await self._writer.drain()

    async def receive(self) -> Json | None:
        """The next frame, or None at the end. Lines that are no frames are passed over."""
        while line := await self._line():
            with suppress(ValueError, RecursionError):
                if frame := fields(json.loads(line.decode(errors="replace"))):
                    if not isinstance(frame.get("error", {}), dict):
                        frame["error"] = {"message": str(frame["error"])}
                    return frame
        return None

    async def close(self) -> None:
        self._writer.close()

    async def _line(self) -> bytes:
        try:
            return await self._reader.readline()
        except ValueError:  # the reader's limit
            self.overflowed = True
            return b""
