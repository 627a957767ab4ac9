"""What each catalogue agent is told at launch, so that it asks first. The user's own files are never edited."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

MCP_SERVER = "kandev"


@dataclass(frozen=True)
class Wishes:
    env: Mapping[str, str]
    mode: str
    models: tuple[str, ...] = ()


@dataclass(frozen=True)
class Setup:
    env: Mapping[str, str] = field(default_factory=dict)
    flags: tuple[str, ...] = ()
    session_meta: Mapping[str, Any] = field(default_factory=dict)


def plain(wishes: Wishes) -> Setup:
    return Setup()


claude = codex = gemini = opencode = plain
