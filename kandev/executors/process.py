"""Runs a command to its end, away from the server's terminal."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from threading import Event, Timer
from typing import IO

WATCH_SECONDS = 0.5
GRACE_SECONDS = 0.3
WATCHED_BYTES = 500_000


@dataclass(frozen=True)
class Finished:
    code: int
    raw_output: bytes
    errors: str
    timed_out: bool

    @property
    def output(self) -> str:
        return self.raw_output.decode(errors="replace")


def run_process(
    argv: Sequence[str],
    *,
    env: Mapping[str, str],
    time_limit: float,
    cwd: str | None = None,
    stdin: bytes = b"",
    watch: Callable[[str], None] | None = None,
    output_is_log: bool = False,
) -> Finished:
    """Run a command to its end. `watch` regularly gets the latest output. If it raises, the command is killed.

    Of long errors only both ends are kept, and so with `output_is_log` of long output.
    """
    # Files, not pipes: a daemon that the command leaves behind would hold a pipe open.
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        given.write(stdin)
        given.seek(0)
        process = subprocess.Popen(
            argv, cwd=cwd, env=env, stdin=given, stdout=output, stderr=errors, start_new_session=True
        )
        timed_out = Event()

        def kill(how: signal.Signals = signal.SIGKILL) -> None:
            with suppress(ProcessLookupError, PermissionError):  # macOS says the latter of a group that has ended
                os.killpg(process.pid, how)

        def give_up() -> None:
            timed_out.set()
            kill()

        # A timer, since `wait(timeout)` polls and so adds up to 50 ms to every command.
        timer = Timer(time_limit, give_up)
        timer.daemon = True
        timer.start()
        try:
            while watch and not _wait_briefly(process):
                watch(_end_of(output) + _end_of(errors))
        except BaseException:
            kill(signal.SIGTERM)  # on which git clears its lock files and half-made clones away
            time.sleep(GRACE_SECONDS)
            kill()
            raise
        finally:
            code = process.wait()
            timer.cancel()
        raw_output = _both_ends(output).encode() if output_is_log else _read(output)
        return Finished(code, raw_output, _both_ends(errors), timed_out.is_set())


def masked(output: str, secrets: Iterable[str]) -> str:
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        output = output.replace(secret, "[secret]")
    return output


def _wait_briefly(process: subprocess.Popen[bytes]) -> bool:
    with suppress(subprocess.TimeoutExpired):
        process.wait(WATCH_SECONDS)
    return process.returncode is not None


def _end_of(file: IO[bytes]) -> str:
    """Read the end of the file without moving its position, at which the command is still writing."""
    start = max(os.fstat(file.fileno()).st_size - WATCHED_BYTES, 0)
    return os.pread(file.fileno(), WATCHED_BYTES, start).decode(errors="replace")


def _both_ends(file: IO[bytes]) -> str:
    """Read the file without the middle of a long one, since a hook may print gigabytes."""
    if os.fstat(file.fileno()).st_size <= 2 * WATCHED_BYTES:
        return _read(file).decode(errors="replace")
    start = os.pread(file.fileno(), WATCHED_BYTES, 0).decode(errors="replace")
    # Whole lines, since half a secret would not be recognised.
    return "\n".join([start.rpartition("\n")[0], "…", _end_of(file).partition("\n")[2]])


def _read(file: IO[bytes]) -> bytes:
    file.seek(0)
    return file.read()
