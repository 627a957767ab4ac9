"""Keeps the objects that git writes out of the repository, for commands that only look."""

import os
from collections.abc import Callable
from dataclasses import dataclass

from kandev.executors.base import Arguments, Backend, Command, R
from kandev.executors.paths import ExecutorPath

ALTERNATES = "GIT_ALTERNATE_OBJECT_DIRECTORIES"


@dataclass(frozen=True)
class PrivateObjects(Backend):
    """Wraps a backend so that git reads the objects in both folders, and writes only to `private`."""

    backend: Backend
    shared: str
    private: str

    def command(self, wanted: Command) -> Command:
        quoted = '"{}"'.format(self.shared.replace("\\", "\\\\").replace('"', '\\"'))  # it may hold a colon
        env = {
            "GIT_OBJECT_DIRECTORY": self.private,
            ALTERNATES: os.pathsep.join(filter(None, [quoted, wanted.env.get(ALTERNATES)])),
            # Git then refuses to update refs, which could point at objects that the repository lacks.
            "GIT_QUARANTINE_PATH": self.private,
        }
        return self.backend.command(wanted._replace(env={**wanted.env, **env}))

    def file_operation(self, operation: Callable[[*Arguments], R], *arguments: *Arguments) -> R:
        return self.backend.file_operation(operation, *arguments)


def with_private_objects(folder: ExecutorPath, *, shared: ExecutorPath, private: ExecutorPath) -> ExecutorPath:
    """Return the same folder, for git commands whose new objects go to `private`."""
    private.make_folder()
    return ExecutorPath(PrivateObjects(folder.backend, str(shared), str(private)), folder.path)
