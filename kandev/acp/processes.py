"""For the runner, until it ends its processes through the task's backend."""

from kandev.executors.ending import MARKER, end_processes

__all__ = ["MARKER", "end_processes"]
