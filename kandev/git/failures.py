"""Failures of git that come with output for a person to read."""

from kandev.executors.process import Finished
from kandev.git.addresses import without_credentials
from kandev.git.command import GitError

KEPT_OUTPUT = 20_000


class Failure(GitError):
    """A refusal with what a hook, git or a remote printed. `fix` is a request to the agent, where it can help."""

    def __init__(self, message: str, output: str = "", *, code: str = "", fix: str = "", **details: object) -> None:
        api_message = f"{message}\n{output[-2000:]}".strip()
        super().__init__(message, code=code, field="", api_message=api_message, output=output, fix=fix, **details)
        self.output, self.fix = output, fix


def printed(done: Finished) -> str:
    """Return a command's output without credentials. Of a long one, the start and the end are kept."""
    return cut(f"{done.output}\n{done.errors}")


def cut(output: str) -> str:
    output = without_credentials(output.replace("\0", "")).strip("\n").rstrip()
    if len(output) > KEPT_OUTPUT:
        output = f"{output[: KEPT_OUTPUT // 4]}\n…\n{output[-KEPT_OUTPUT * 3 // 4 + 3 :]}"
    return output
