"""Clones a repository that is added by its URL."""

from collections.abc import Callable
from pathlib import Path

from kandev.errors import Invalid
from kandev.git.addresses import TRANSPORTS, without_credentials
from kandev.git.command import git, try_git
from kandev.git.remotes import PROGRESS, why_unreachable


def clone(address: str, folder: Path, report: Callable[[str], None]) -> None:
    """Clone into a new folder. Credentials in the address are used once. The caller cleans up after a failure."""
    shown = without_credentials(address)

    def watch(output: str) -> None:
        if stages := PROGRESS.findall(output):
            report("{}: {}%".format(*stages[-1]))

    env = {"GIT_ALLOW_PROTOCOL": ":".join(TRANSPORTS)}
    arguments = ("clone", "--progress", "--origin=origin", "--", address, str(folder))
    done = try_git(folder.parent, *arguments, env=env, watch=watch)
    if done.code:
        raise Invalid(f"{shown} could not be cloned. {why_unreachable(done.errors)}", code="clone_failed")
    if not git(folder, "rev-list", "-n", "1", "--all"):
        raise Invalid(f"{shown} has no commit yet, so tasks have nothing to branch from. Push one to it first.")
    git(folder, "remote", "set-url", "--", "origin", shown)
