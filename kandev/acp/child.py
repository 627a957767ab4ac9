"""The operating-system side of an agent: its process, its pipes, and its failure messages."""

import asyncio
import re
from asyncio.subprocess import SubprocessStreamProtocol
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self

from kandev.acp.errors import LAST_OUTPUT, AgentError
from kandev.acp.frames import MAX_FRAME_MB, READ_BYTES, Frames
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
    """Keeps the end of stderr, and notices the exit even while a grandchild holds a pipe open."""

    def __init__(self) -> None:
        super().__init__(limit=READ_BYTES, loop=asyncio.get_running_loop())
        self.stderr_end = b""
        self.exited = asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        if fd == 2 and isinstance(data, bytes):
            self.stderr_end = (self.stderr_end + data)[-STDERR_BYTES:]
        else:
            super().pipe_data_received(fd, data)

    def process_exited(self) -> None:
        super().process_exited()
        self.exited.set()


class Child:
    def __init__(self, program: Program, transport: asyncio.SubprocessTransport, pipes: _Pipes) -> None:
        assert pipes.stdin and pipes.stdout
        self.program = program
        self.pgid = transport.get_pid()
        self.frames = Frames(pipes.stdout, pipes.stdin)
        self.exited = pipes.exited
        self._transport, self._pipes = transport, pipes

    @classmethod
    async def spawn(cls, program: Program) -> Self:
        backend = program.cwd.backend
        command = Command(program.argv, str(program.cwd), {**program.env, MARKER: program.marker})
        try:
            transport, pipes = await backend.spawn(command, _Pipes)
        except OSError as error:
            raise await asyncio.to_thread(_not_started, program, error) from error
        except asyncio.CancelledError:
            await asyncio.to_thread(backend.end_processes, program.marker)
            raise
        return cls(program, transport, pipes)

    async def end(self) -> None:
        """Close the agent's input, which lets it stop its own commands. Then end any remaining processes."""
        await self.frames.close()
        try:
            await self._wait_for_exit()
        finally:
            backend = self.program.cwd.backend
            await asyncio.to_thread(backend.end_processes, self.program.marker, self.pgid, group_is_ours=True)
        await self._wait_for_exit()

    def release(self) -> None:
        self._transport.close()

    def how_it_ended(self) -> str:
        if self.frames.overflowed:
            return f"sent a single message of more than {MAX_FRAME_MB} MB, so Kandev ended it"
        code = self._transport.get_returncode() or 0
        return f"was ended by signal {-code}" if code < 0 else f"exited with code {code}"

    def explain(self, cause: str, next_step: str) -> str:
        stderr = COLOUR_CODE.sub("", clean(self._pipes.stderr_end.decode(errors="replace")))
        lines = self.program.without_secrets(stderr).strip().splitlines()
        last_words = "\n".join(lines[-QUOTED_LINES:])[-QUOTED_CHARACTERS:]
        message = f"{self.program.agent_name} {cause}. {next_step}"
        return f"{message}{LAST_OUTPUT}{last_words}" if last_words else message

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
