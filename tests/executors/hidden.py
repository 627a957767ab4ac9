"""Kandev, with a backend for worktrees whose files the Kandev process cannot reach at their paths."""

import os

from kandev.cli.main import main
from kandev.executors.backends import BACKENDS
from kandev.executors.base import Backend, Command

UNSHARE = ["unshare", "--user", "--map-root-user", "--mount"]
ENTER = 'mount --bind "$1" "$2" && cd "$3" && shift 3 && exec "$@"'


class Hidden(Backend):
    """Each command gets a mount namespace, in which `storage` is at `path`."""

    def __init__(self, storage, path):
        self.storage, self.path = storage, path

    def command(self, wanted):
        argv = [*UNSHARE, "sh", "-c", ENTER, "sh", self.storage, self.path, wanted.cwd or "/", *wanted.argv]
        return Command(argv, None, {**wanted.env, "TMPDIR": self.path, "IN_BACKEND": "yes"})


if __name__ == "__main__":
    BACKENDS["worktree"] = Hidden(os.environ["STORAGE"], f"{os.environ['KANDEV_DATA_DIR']}/worktrees")
    main()
