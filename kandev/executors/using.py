"""Finds the programs that work in a folder."""

import os
from contextlib import suppress
from pathlib import PurePosixPath

import psutil

from kandev.executors.paths import ExecutorPath


def programs_in(folder: ExecutorPath) -> list[str]:
    """Return the names of this machine's processes, such as a shell or a dev server, whose current folder is in it."""
    [real], found = folder.real_paths(["."]), set()
    for pid in set(psutil.pids()) - {os.getpid()}:
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if PurePosixPath(process.cwd()).is_relative_to(real) and not _is_own_git(pid):
                found.add(process.name())
    return sorted(found)


def _is_own_git(pid: int) -> bool:
    """Return whether the process belongs to a git command of this server, such as an open page's look for changes."""
    with suppress(psutil.Error, OSError):
        leader = psutil.Process(os.getsid(pid))  # each command has a session of its own
        return leader.ppid() == os.getpid() and leader.name() == "git"
    return False
