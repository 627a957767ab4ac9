"""Turns the text of a script into a command for any backend."""

from collections.abc import Iterator
from contextlib import contextmanager

from kandev.executors.arguments import split_arguments
from kandev.executors.base import Backend
from kandev.executors.paths import temporary_folder

DEFAULT_INTERPRETER = ["/bin/sh", "-e"]
# Joins the two outputs, and looks for the interpreter where the script will run.
LAUNCHER = """exec 2>&1
command -v -- "$1" >/dev/null || { printf 'The #! line names %s, which is not installed.\\n' "$1"; exit 127; }
exec "$@"
"""


@contextmanager
def script_command(backend: Backend, script: str) -> Iterator[list[str]]:
    """Yield the argv that runs the script with the interpreter of its `#!` line, or else with `sh -e`."""
    script = script.lstrip("\ufeff \t\r\n").replace("\r\n", "\n")
    with temporary_folder(backend, "kandev-script-") as folder:
        (folder / "script").write(f"{script}\n".encode())
        yield ["/bin/sh", "-c", LAUNCHER, "sh", *_interpreter(script), str(folder / "script")]


def _interpreter(script: str) -> list[str]:
    """Split the line into words, as macOS and `env -S` do. Linux would pass all its arguments as one."""
    line = script.partition("\n")[0][2:] if script.startswith("#!") else ""
    try:
        words = split_arguments(line)
    except ValueError:  # an unclosed quote
        words = line.split()
    if words[1:2] == ["-S"] and words[0].endswith("env"):
        del words[1]
    return words or DEFAULT_INTERPRETER
