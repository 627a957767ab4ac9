"""The disk that holds the data folder.

Stopping, archiving and deleting free space, but must write to the database first. So Kandev keeps a reserve file,
gives it up piece by piece while the disk is full, and makes it again once there is room.
"""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings

from kandev.errors import FREE_SPACE, DiskFull

MIB = 2**20
# A small disk gets less of each, so that it stays usable.
MIN_FREE, RESERVE = 64 * MIB, 16 * MIB
PIECES = 4


@dataclass(frozen=True)
class Space:
    free: int
    total: int

    @property
    def needed(self) -> int:
        return min(MIN_FREE, self.total // 10)

    @property
    def reserve(self) -> int:
        return min(RESERVE, self.total // 10)

    @property
    def full(self) -> bool:
        """Whether too little space is left for an agent to work."""
        return self.free < self.needed

    @property
    def problem(self) -> str:
        return f"The disk that holds Kandev's data is full ({self.free // MIB} MiB free)." if self.full else ""


def space() -> Space:
    usage = shutil.disk_usage(settings.DATA_DIR)
    return Space(usage.free, usage.total)


def require_space() -> None:
    """Refuse if the disk is full. Call it before an agent starts, since its work and output could not be kept."""
    if problem := space().problem:
        raise DiskFull(f"{problem} No agent starts until there is room. {FREE_SPACE}")


def make_room(*, for_agents: bool = False) -> None:
    """Give up as much of the reserve as a write needs. Agents get only half, so that people can still stop them."""
    with suppress(OSError):  # the write itself reports what is wrong
        now = space()
        if (missing := now.reserve // PIECES - now.free) > 0:
            size = _reserve_file().stat().st_size
            kept = max(size - missing, now.reserve // 2 if for_agents else 0)
            if kept < size:
                os.truncate(_reserve_file(), kept)


def refill_reserve() -> None:
    """Restore the reserve file to its full size, unless that would fill the disk."""
    with suppress(OSError), _reserve_file().open("ab") as file:  # it is tried again later
        now, size = space(), file.tell()
        if 0 < (missing := now.reserve - size) <= now.free - now.needed:
            if hasattr(os, "posix_fallocate"):
                os.posix_fallocate(file.fileno(), size, missing)
            else:
                file.write(os.urandom(missing))


def _reserve_file() -> Path:
    return Path(settings.DATA_DIR, "reserve")
