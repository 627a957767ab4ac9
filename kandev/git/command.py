"""Runs git with no shell, no terminal and a time limit.

A command that the user might have typed, such as `commit`, runs as theirs would: with their environment, settings and
hooks. Any other is Kandev's own, and no setting of the user's changes what it reports.
"""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from kandev.environment import user_environment
from kandev.errors import Conflict
from kandev.executors.base import Command
from kandev.executors.paths import ExecutorPath, on_this_machine
from kandev.executors.process import Finished
from kandev.git.addresses import without_credentials
from kandev.git.settings import own_environment, own_options

# A plain `Path` is on this machine, as the user's own checkout is. A task's folder is always an `ExecutorPath`.
Folder = ExecutorPath | Path

TIME_LIMIT = 300.0
NAMED_FILES = 20
# Their messages are in the user's language, so judge them by their exit code or their porcelain output.
RUN_AS_THE_USER = {"branch", "checkout", "commit", "hook", "merge", "push", "update-ref", "worktree"}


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
    name, options, whole_env = _subcommand(arguments), [], user_environment()
    if name not in RUN_AS_THE_USER:
        options, whole_env = own_options(name), own_environment(whole_env)
    seconds = min(time_limit or TIME_LIMIT, TIME_LIMIT)
    backend = (on_this_machine(folder) if isinstance(folder, Path) else folder).backend
    # Not started in the folder, where a relative entry of the PATH could find a “git” that an agent wrote.
    command = Command(["git", "-C", str(folder), *options, *arguments], None, whole_env | dict(env or {}))
    try:
        # Only the pre-push hook prints to git's own output.
        finished = backend.run(command, stdin=stdin, time_limit=seconds, watch=watch, output_is_log=name == "push")
    except FileNotFoundError:
        raise GitError("Git is not installed, or not on the PATH. Install it and try again.") from None
    if finished.timed_out:
        raise GitError(
            f"git {name} did not finish within {seconds:.0f} seconds in {folder}. "
            "Check for a hook or a remote that hangs, then try again."
        )
    return replace(finished, errors=without_credentials(finished.errors))


def git_bytes(folder: Folder, *arguments: str, env: Mapping[str, str] | None = None, stdin: bytes = b"") -> bytes:
    finished = try_git(folder, *arguments, env=env, stdin=stdin)
    if finished.code:
        raise GitError(f"git {_subcommand(arguments)} failed in {folder}: {finished.errors.strip()[-2000:]}")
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


def named(files: list[str]) -> str:
    """List files in a sentence, the first few by name."""
    more = f" and {len(files) - NAMED_FILES} more" if len(files) > NAMED_FILES else ""
    return ", ".join(files[:NAMED_FILES]) + more


def _subcommand(arguments: Sequence[str]) -> str:
    return _subcommand(arguments[2:]) if arguments[0] == "-c" else arguments[0]
