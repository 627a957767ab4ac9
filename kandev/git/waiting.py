"""Cancellable waits: for a remote, and for a lock whose holder is waiting for a remote."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

CHECK_SECONDS = 0.2

# Called now and then during a wait. It raises once the work is no longer wanted.
Check = Callable[[], None]


def always_wanted() -> None:
    """Never raise: the `Check` for work that cannot be stopped."""


@contextmanager
def holding(path: Path, check: Check) -> Iterator[None]:
    lock = FileLock(path)
    while not lock.is_locked:
        check()
        with suppress(Timeout):
            lock.acquire(timeout=CHECK_SECONDS)
    try:
        yield
    finally:
        lock.release()
