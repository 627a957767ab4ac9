"""One of Kandev's own modules in a process of its own, for work that a thread could not be made to give up."""

import json
import subprocess
import sys
from contextlib import suppress
from threading import Lock, Thread
from typing import Any


class Ended(Exception):
    """The process ended before it answered. `code` is its exit code, or minus the signal that ended it."""

    def __init__(self, code: int) -> None:
        self.code = code


class ModuleProcess:
    """Starts the module when it is needed. The module answers each line of JSON with one, and ends when it is idle."""

    def __init__(self, module: str) -> None:
        self._argv = [sys.executable, "-P", "-m", module]
        self._lock = Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def ask(self, question: object, *, wait: float) -> Any:
        """Return the answer. Raise `TimeoutError` if other threads keep the process busy for `wait` seconds."""
        if not self._lock.acquire(timeout=wait):
            raise TimeoutError
        try:
            while True:
                was_running = self._process is not None
                process = self._process = self._process or self._start()
                if answer := _exchange(process, json.dumps(question).encode() + b"\n"):
                    return json.loads(answer)
                self._process = None
                with suppress(BrokenPipeError), process:  # closes its pipes
                    pass
                if process.wait() or not was_running:
                    raise Ended(process.returncode)
        finally:
            self._lock.release()

    def _start(self) -> subprocess.Popen[bytes]:
        process = subprocess.Popen(self._argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)
        Thread(target=process.wait, daemon=True).start()  # or an idle one would stay as a zombie
        return process


def _exchange(process: subprocess.Popen[bytes], question: bytes) -> bytes:
    assert process.stdin and process.stdout
    with suppress(BrokenPipeError):
        process.stdin.write(question)
        process.stdin.flush()
    answer = process.stdout.readline()
    return answer if answer.endswith(b"\n") else b""
