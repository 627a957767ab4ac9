"""Timed requests to a server on this machine."""

import gzip
import json
import time
from dataclasses import dataclass
from http.client import HTTPConnection
from typing import Any


@dataclass(frozen=True)
class Fetched:
    milliseconds: float
    sent: bytes
    compressed: bool

    @property
    def size(self) -> int:
        return len(self.sent)

    @property
    def json(self) -> Any:
        return json.loads(gzip.decompress(self.sent) if self.compressed else self.sent)


class Connection(HTTPConnection):
    """Stays open and accepts gzip, as a browser's does."""

    def __init__(self, port: int, **headers: str) -> None:
        super().__init__("127.0.0.1", port, timeout=60)
        self._headers = {"Accept-Encoding": "gzip", "Content-Type": "application/json"} | headers
        self._used = 0.0

    def call(self, method: str, path: str, body: object = None) -> Fetched:
        data = None if body is None else json.dumps(body).encode()
        if time.monotonic() - self._used > 2:  # a server closes an idle connection
            self.close()
        if self.sock is None:
            self.connect()
        began = time.perf_counter()
        self.request(method, path, data, self._headers)
        response = self.getresponse()
        sent = response.read()
        fetched = Fetched((time.perf_counter() - began) * 1000, sent, response.getheader("Content-Encoding") == "gzip")
        self._used = time.monotonic()
        assert response.status == 200, f"{method} {path} answered {response.status}: {sent[:300]!r}"
        return fetched
