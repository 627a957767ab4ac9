"""A driver's access to the database, through its claim and the recorder."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Concatenate, ParamSpec, TypeVar

from kandev.runner.claims import Claim, Lost
from kandev.runner.recorder import Recorder

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class Link:
    claim: Claim
    recorder: Recorder

    def call(self, work: Callable[Concatenate[Claim, P], T], /, *args: P.args, **kwargs: P.kwargs) -> Awaitable[T]:
        return self.recorder.call(work, self.claim, *args, **kwargs)

    def write(self, work: Callable[Concatenate[Claim, P], None], /, *args: P.args, **kwargs: P.kwargs) -> None:
        """Queue a write without waiting for it. The write is skipped if the claim has been lost."""

        def unless_lost() -> None:
            with suppress(Lost):
                work(self.claim, *args, **kwargs)

        self.recorder.call(unless_lost)
