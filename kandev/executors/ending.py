"""Ends everything that one launch started, also after its parent or Kandev itself is gone."""

import os
import signal
import time
from contextlib import suppress

import psutil

# Set in each agent's environment, to a value that no other launch has.
MARKER = "KANDEV_LAUNCH"

GRACE_SECONDS = 1.5


def end_processes(marker: str, pgid: int | None, *, group_is_ours: bool = False) -> None:
    """End the processes that carry the marker or are in the process group, and their descendants.

    A stored `pgid` may have been reused by now. Unless `group_is_ours`, the group is ended only if one of its members
    carries the marker.
    """
    found: set[psutil.Process] = set()
    # The last round catches what was forked while the one before it ran.
    for how in (signal.SIGTERM, signal.SIGKILL, signal.SIGKILL):
        found = set(filter(_alive, found | _find(marker, pgid, group_is_ours)))
        if not found:
            return
        for process in found:
            with suppress(psutil.Error):
                process.send_signal(how)
        # Not `psutil.wait_procs`, which would reap a child that asyncio is waiting for.
        deadline = time.monotonic() + GRACE_SECONDS
        while any(map(_alive, found)) and time.monotonic() < deadline:
            time.sleep(0.02)


def _find(marker: str, pgid: int | None, group_is_ours: bool) -> set[psutil.Process]:
    marked, grouped = set(), set()
    for pid in set(psutil.pids()) - {os.getpid()}:
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if os.getpgid(pid) == pgid:
                grouped.add(process)
            if marker and process.environ().get(MARKER) == marker:
                marked.add(process)
    found = marked | grouped if group_is_ours or marked & grouped else marked
    for process in list(found):
        with suppress(psutil.Error):
            found.update(process.children(recursive=True))
    return found


def _alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
