"""Keeps a profile's secrets out of what its agent says and shows, as when it prints its environment."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from kandev.acp.events import Event, Text
from kandev.executors.process import masked

# A shorter value would be found in ordinary words and ids.
SHORTEST = 6


class Masker:
    def __init__(self, secrets: Iterable[str]) -> None:
        self._secrets = [secret for secret in secrets if len(secret) >= SHORTEST]
        self._held: Text | None = None

    def value(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self.value(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.value(item) for item in value]
        return masked(value, self._secrets) if isinstance(value, str) else value

    def events(self, event: Event) -> list[Event]:
        """Mask an event. A secret may span chunks, so text that could be its beginning is buffered."""
        held = self._held
        if not (isinstance(event, Text) and held and replace(held, text="") == replace(event, text="")):
            return [*self.flush(), *(self._split(event) if isinstance(event, Text) else [event])]
        return self._split(replace(event, text=held.text + event.text))

    def flush(self) -> list[Event]:
        held, self._held = self._held, None
        return [held] if held else []

    def _split(self, chunk: Text) -> list[Event]:
        words = masked(chunk.text, self._secrets)
        cut = min((_beginning_at(words, secret) for secret in self._secrets), default=len(words))
        self._held = replace(chunk, text=words[cut:]) if words[cut:] else None
        return [replace(chunk, text=words[:cut])] if cut else []


def _beginning_at(words: str, secret: str) -> int:
    """Return the index at which the end of the text starts to match the beginning of the secret."""
    at = words.find(secret[0], max(len(words) - len(secret), 0))
    while at >= 0 and not secret.startswith(words[at:]):
        at = words.find(secret[0], at + 1)
    return at if at >= 0 else len(words)
