"""Runs git with no shell, no prompts and a time limit."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from kandev.errors import Conflict
from kandev.executors.base import Command
from kandev.executors.paths import ExecutorPath, on_this_machine
from kandev.executors.process import Finished

# A plain `Path` is on this machine, as the user's own checkout is. A task's folder is always an `ExecutorPath`.
Folder = ExecutorPath | Path

TIME_LIMIT = 300.0
# Set by a hook or a wrapper around Kandev, these would point every command at another repository.
REDIRECTS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX")
QUIET = {
    "GIT_TERMINAL_PROMPT": "0",
    "GCM_INTERACTIVE": "never",
    "GIT_OPTIONAL_LOCKS": "0",
    "LC_ALL": "C",
    "SSH_ASKPASS_REQUIRE": "never",
    "GIT_ASKPASS": "",
}


class GitError(Conflict):
    code = "git_failed"


def try_git(
    folder: Folder,
    *arguments: str,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    time_limit: float | None = None,
    watch: Callable[[str], None] | None = None,
) -> Finished:
    whole_env = (
        {key: value for key, value in os.environ.items() if key not in REDIRECTS and not key.startswith("KANDEV_")}
        | QUIET
        | dict(env or {})
    )
    seconds = min(time_limit or TIME_LIMIT, TIME_LIMIT)
    backend = (on_this_machine(folder) if isinstance(folder, Path) else folder).backend
    # Not started in the folder, where a relative entry of the PATH could find a “git” that an agent wrote.
    command = Command(["git", "-C", str(folder), *arguments], None, whole_env)
    try:
        finished = backend.run(command, stdin=stdin, time_limit=seconds, watch=watch)
    except FileNotFoundError:
        raise GitError("Git is not installed, or not on the PATH. Install it and try again.") from None
    if finished.timed_out:
        raise GitError(
            f"git {arguments[0]} did not finish within {seconds:.0f} seconds in {folder}. "
            "Check for a hook or a remote that hangs, then try again."
        )
    return finished


def git_bytes(folder: Folder, *arguments: str, env: Mapping[str, str] | None = None, stdin: bytes = b"") -> bytes:
    finished = try_git(folder, *arguments, env=env, stdin=stdin)
    if finished.code:
        raise GitError(f"git {arguments[0]} failed in {folder}: {finished.errors.strip()[-2000:]}")
    return finished.raw_output


def git(folder: Folder, *arguments: str, env: Mapping[str, str] | None = None, stdin: bytes = b"") -> str:
    """The command's output, without the final line break."""
    return git_bytes(folder, *arguments, env=env, stdin=stdin).decode(errors="replace").removesuffix("\n")


def git_names(folder: Folder, command: str, *options: str) -> list[bytes]:
    """The fields of a command's `-z` output, as bytes, since a file's name need not be text."""
    return git_bytes(folder, command, "-z", *options).split(b"\0")[:-1]


def readable(names: Iterable[str | bytes]) -> list[str]:
    """File names as text that can be shown and stored."""
    return [os.fsencode(name).decode(errors="replace") for name in names]
