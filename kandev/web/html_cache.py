"""A cache of rendered text that is bounded by its size, since one entry may be a thousand times another."""

from collections import OrderedDict
from threading import Lock

ENTRY_OVERHEAD = 200


class HtmlCache:
    """Keeps the entries that were used last, up to so many characters in all."""

    def __init__(self, characters: int) -> None:
        self._room = characters
        self._entries: OrderedDict[str, str] = OrderedDict()
        self._lock = Lock()

    def get(self, text: str) -> str | None:
        with self._lock:
            if (html := self._entries.get(text)) is not None:
                self._entries.move_to_end(text)
            return html

    def put(self, text: str, html: str) -> str:
        with self._lock:
            if text not in self._entries:
                self._entries[text] = html
                self._room -= _size(text, html)
            while self._room < 0:
                self._room += _size(*self._entries.popitem(last=False))
        return html


def _size(text: str, html: str) -> int:
    return len(text) + len(html) + ENTRY_OVERHEAD
