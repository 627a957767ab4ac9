"""Starts `kandev` from a process that has imported its libraries already, which saves most of a start's time.

Kandev's own modules are not among them: its settings are read from the environment when they are imported.
"""

import multiprocessing
import os
import runpy
import sys

LIBRARIES = [
    "acp.connection",
    "cryptography.fernet",
    "django.contrib.admin",
    "django.core.wsgi",
    "markdown_it",
    "mcp.server.lowlevel",
    "mcp.server.streamable_http_manager",
    "psutil",
    "pygments.formatters",
    "uvicorn",
    "yaml",
]
context = multiprocessing.get_context("forkserver")
context.set_forkserver_preload(LIBRARIES)


class Forked:
    """A `kandev` process, with the part of `subprocess.Popen` that the tests use. Its stderr is added to `log`."""

    def __init__(self, arguments, *, env, cwd, log):
        ours, theirs = context.Pipe(duplex=False)
        with ours, theirs:
            self._process = context.Process(target=_run, args=(arguments, env, cwd, theirs, log), daemon=True)
            self._process.start()
            self.stdout = os.fdopen(os.dup(ours.fileno()))
        self.pid = self._process.pid

    @property
    def returncode(self):
        return self._process.exitcode

    def send_signal(self, how):
        if self.returncode is None:
            os.kill(self.pid, how)

    def kill(self):
        self._process.kill()

    def wait(self, timeout=None):
        self._process.join(timeout)
        assert self.returncode is not None, f"still running after {timeout} s"
        return self.returncode

    def communicate(self, timeout=None):
        self.wait(timeout)
        self.stdout.close()


def _run(arguments, env, cwd, stdout, log):
    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd)
    os.dup2(stdout.fileno(), 1)
    stdout.close()
    with log.open("a") as errors:
        os.dup2(errors.fileno(), 2)
    sys.argv = ["kandev", *arguments]
    runpy.run_module("kandev", run_name="__main__")
