"""The operating-system side of an agent: its process, its pipes, and its failure messages."""

import asyncio
import os
import re
from asyncio.subprocess import SubprocessStreamProtocol
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self

from kandev.acp.errors import LAST_OUTPUT, AgentError
from kandev.acp.frames import READ_BYTES, Frames
from kandev.acp.values import clean
from kandev.executors.base import Command
from kandev.executors.ending import MARKER
from kandev.executors.paths import ExecutorPath
from kandev.executors.process import masked

EXIT_SECONDS = 2.5  # Codex takes two seconds to exit after its input closes.
STDERR_BYTES = 16_000
QUOTED_LINES, QUOTED_CHARACTERS = 10, 2000
COLOUR_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


@dataclass(frozen=True, kw_only=True)
class Program:
    """What to run, and what to tell a person when that fails."""

    agent_name: str
    argv: tuple[str, ...]
    cwd: ExecutorPath
    env: Mapping[str, str] = field(repr=False)
    marker: str
    answer_seconds: float
    install: str = ""
    sign_in: str = ""
    secrets: tuple[str, ...] = field(default=(), repr=False)

    def without_secrets(self, words: str) -> str:
        return masked(words, self.secrets)


class _Pipes(SubprocessStreamProtocol):
    """Notices the exit even while a grandchild holds a pipe open."""

    def __init__(self) -> None:
        super().__init__(limit=READ_BYTES, loop=asyncio.get_running_loop())
        self.exited = asyncio.Event()

    def process_exited(self) -> None:
        super().process_exited()
        self.exited.set()


class _Log:
    """Reads stderr, and keeps its end. uvloop would make it a socket, which Linux cannot open as /dev/stderr."""

    def __init__(self) -> None:
        self.end = b""
        self.on_lines: Callable[[str], None] = lambda lines: None
        self._reader, self.writer = os.pipe()
        os.set_blocking(self._reader, False)
        asyncio.get_running_loop().add_reader(self._reader, self.read)

    def read(self) -> None:
        if self._reader < 0:
            return
        try:
            data = os.read(self._reader, READ_BYTES)
        except BlockingIOError:
            return
        if not data:
            self.close()
        lines, _, _ = (self.end.rpartition(b"\n")[2] + data).rpartition(b"\n")
        self.end = (self.end + data)[-STDERR_BYTES:]
        self.on_lines(lines.decode(errors="replace"))

    def close(self) -> None:
        if self._reader >= 0:
            asyncio.get_running_loop().remove_reader(self._reader)
            os.close(self._reader)
            self._reader = -1


class Child:
    def __init__(self, program: Program, transport: asyncio.SubprocessTransport, pipes: _Pipes, log: _Log) -> None:
        assert pipes.stdin and pipes.stdout
        self.program = program
        self.pgid = transport.get_pid()
        self.frames = Frames(pipes.stdout, pipes.stdin)
        self.exited = pipes.exited
        self._transport, self._log = transport, log

    @classmethod
    async def spawn(cls, program: Program) -> Self:
        backend = program.cwd.backend
        command = Command(program.argv, str(program.cwd), {**program.env, MARKER: program.marker})
        log = _Log()
        try:
            transport, pipes = await backend.spawn(command, _Pipes, stderr=log.writer)
        except OSError as error:
            raise await asyncio.to_thread(_not_started, program, error) from error
        except asyncio.CancelledError:
            await asyncio.to_thread(backend.end_processes, program.marker)
            raise
        finally:
            os.close(log.writer)  # without a child, the log now ends and closes itself
        return cls(program, transport, pipes, log)

    async def end(self) -> None:
        """Close the agent's input, which lets it stop its own commands. Then end any remaining processes."""
        await self.frames.close()
        try:
            await self._wait_for_exit()
        finally:
            backend = self.program.cwd.backend
            await asyncio.to_thread(backend.end_processes, self.program.marker, self.pgid, group_is_ours=True)
        await self._wait_for_exit()

    def read_log(self, on_log: Callable[[str], None]) -> None:
        """Pass on the complete lines of stderr as they arrive."""
        self._log.on_lines = on_log

    def release(self) -> None:
        self._log.read()
        self._log.close()
        self._transport.close()

    def how_it_ended(self) -> str:
        if self.frames.overflow:
            return f"sent a single message of more than {self.frames.overflow}, so Kandev ended it"
        code = self._transport.get_returncode() or 0
        return f"was ended by signal {-code}" if code < 0 else f"exited with code {code}"

    def explain(self, cause: str, next_step: str, *, with_output: bool = True) -> str:
        stderr = COLOUR_CODE.sub("", clean(self._log.end.decode(errors="replace")))
        lines = self.program.without_secrets(stderr).strip().splitlines()
        last_words = "\n".join(lines[-QUOTED_LINES:])[-QUOTED_CHARACTERS:]
        message = f"{self.program.agent_name} {cause}. {next_step}"
        return f"{message}{LAST_OUTPUT}{last_words}" if last_words and with_output else message

    async def _wait_for_exit(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self.exited.wait(), EXIT_SECONDS)


def _not_started(program: Program, error: OSError) -> AgentError:
    name, command = program.agent_name, program.argv[0]
    if not program.cwd.is_dir():
        return AgentError(f"{name} cannot start, because the folder {program.cwd} is gone. Restore it, then retry.")
    if not isinstance(error, FileNotFoundError):
        cause = f"{name} cannot start: running “{command}” failed ({error.strerror})."
        return AgentError(f"{cause} Correct the agent's command, then retry.", code="agent_missing")
    next_step = f"Install it with `{program.install}`" if program.install else "Install it or correct the command"
    return AgentError(f"{name} cannot start: “{command}” was not found. {next_step}, then retry.", code="agent_missing")
