"""Waits that a stop can end: for a remote, and for the lock of a task that is waiting for one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

CHECK_SECONDS = 0.2

# Called now and then during a wait. It raises once the work is no longer wanted.
Check = Callable[[], None]


def always_wanted() -> None:
    """The check for work that nobody can stop."""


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
