"""The base class of backends. A new backend implements `command`, and inherits the rest."""

import ast
import asyncio
import inspect
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from subprocess import PIPE
from typing import NamedTuple, TypeVar, TypeVarTuple, cast

from kandev.executors import ending, files
from kandev.executors.process import Finished, run_process

P = TypeVar("P", bound=asyncio.SubprocessProtocol)
R = TypeVar("R")
Arguments = TypeVarTuple("Arguments")

FILE_SECONDS = 300.0


class Command(NamedTuple):
    argv: Sequence[str]
    cwd: str | None  # None where any folder will do
    env: Mapping[str, str]


class Backend(ABC):
    @abstractmethod
    def command(self, wanted: Command) -> Command:
        """What to start on this machine so that `wanted` runs in the backend."""

    def run(
        self,
        wanted: Command,
        *,
        time_limit: float,
        stdin: bytes = b"",
        watch: Callable[[str], None] | None = None,
        output_is_log: bool = False,
    ) -> Finished:
        """Run a command to its end. See `run_process`."""
        argv, cwd, env = self.command(wanted)
        return run_process(
            argv, cwd=cwd, env=env, time_limit=time_limit, stdin=stdin, watch=watch, output_is_log=output_is_log
        )

    async def spawn(
        self, wanted: Command, protocol: Callable[[], P], *, stderr: int = PIPE
    ) -> tuple[asyncio.SubprocessTransport, P]:
        """Start a command in a process group of its own, with pipes for its input and its two outputs."""
        argv, cwd, env = self.command(wanted)
        return await asyncio.get_running_loop().subprocess_exec(
            protocol, *argv, cwd=cwd, env=env, stdin=PIPE, stdout=PIPE, stderr=stderr, start_new_session=True
        )

    def end_processes(self, marker: str, pgid: int | None = None, *, group_is_ours: bool = False) -> None:
        """End all that one launch started. A backend whose processes this machine cannot see extends this."""
        ending.end_processes(marker, pgid, group_is_ours=group_is_ours)

    def file_operation(self, operation: Callable[[*Arguments], R], *arguments: *Arguments) -> R:
        """Call a function of `files` where the backend's files are."""
        argv = ["python3", "-I", "-S", "-c", inspect.getsource(files)]
        request = ascii((operation.__name__, arguments)).encode()
        env = {"PATH": os.environ.get("PATH", os.defpath), "LC_ALL": "C.UTF-8"}
        done = self.run(Command(argv, None, env), stdin=request, time_limit=FILE_SECONDS)
        if done.code:
            raise OSError(f"The executor could not reach its files: {done.errors.strip()[-2000:]}")
        answer = ast.literal_eval(done.output)
        if "error" in answer:
            raise OSError(*answer["error"])
        return cast(R, answer["result"])
