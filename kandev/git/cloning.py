"""Clones that Kandev makes, and keeps up to date because nobody else does."""

import re
import time
from collections.abc import Callable
from pathlib import Path

from kandev.errors import Invalid, Refusal
from kandev.executors.paths import on_this_machine
from kandev.git.addresses import TRANSPORTS, without_credentials
from kandev.git.command import GitError, git, try_git
from kandev.git.merging import advance
from kandev.git.repository import branch_refs, existing_refs
from kandev.git.waiting import Check, always_wanted, holding

FETCH_SECONDS = 30.0
PROGRESS = re.compile(r"([A-Z][a-z]+ [a-z]+): +(\d+)%")
SIGN_IN = re.compile("could not read (Username|Password)|Authentication failed|Permission denied \\(|Host key verif")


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


def why_unreachable(errors: str) -> str:
    if SIGN_IN.search(errors):
        return (
            "The remote asks who you are, and Kandev cannot answer a prompt. On the machine that runs Kandev, "
            "set up a git credential helper, or an SSH key and a known host."
        )
    lines = (line for line in errors.splitlines() if not PROGRESS.search(line) and not line.startswith("Cloning into"))
    return f"Git says: {without_credentials(' '.join(filter(None, lines)))[-600:]}"


def catch_up(root: Path, branch: str, *, lock: Path, check: Check = always_wanted) -> str:
    """Fetch, and fast-forward the branch. Returns a warning if that could not be done."""
    arrived = time.time()
    with holding(lock, check):
        try:
            _fetch(root, outcome=lock.with_suffix(".fetched"), since=arrived, check=check)
            _fast_forward(root, branch)
        except Refusal as refusal:
            return f"“{branch}” was not brought up to date with its remote, so it is used as it is. {refusal.message}"
    return ""


def _fetch(root: Path, *, outcome: Path, since: float, check: Check) -> None:
    """Fetch from the remote. Tasks that start together share one fetch, or each would wait for a timeout in turn."""
    if not outcome.exists() or outcome.stat().st_mtime < since:
        arguments = ("fetch", "--quiet", "--no-recurse-submodules", "origin")
        try:
            done = try_git(root, *arguments, time_limit=FETCH_SECONDS, watch=lambda _: check())
            problem = why_unreachable(done.errors) if done.code else ""
        except GitError as error:
            problem = error.message
        outcome.write_text(problem, encoding="utf-8")
    if problem := outcome.read_text(encoding="utf-8"):
        raise GitError(problem)


def _fast_forward(root: Path, branch: str) -> None:
    refs = existing_refs(root, *branch_refs(branch))
    if len(refs) < 2:
        return
    ours, theirs = git(root, "rev-parse", *refs).split()
    shared = try_git(root, "merge-base", ours, theirs).output.strip()
    if shared == theirs:
        return
    if shared != ours:
        raise GitError(f"Each has commits that the other lacks. Pull and push in {root}.")
    advance(on_this_machine(root), branch, ours, theirs)
