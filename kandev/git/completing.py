"""Checks and adds what `git worktree add` leaves out: submodules, filtered files, and husky's scripts."""

import re
from pathlib import Path

from kandev.executors.paths import ExecutorPath
from kandev.git.command import GitError, try_git
from kandev.git.remotes import why_unreachable
from kandev.git.waiting import Check, always_wanted, holding

# Without these, git checks out pointers or ciphertext and says nothing.
CONTENT_FILTERS = {"lfs": "Git LFS", "git-crypt": "git-crypt"}
HUSKY = ".husky/_"


def init_submodules(folder: ExecutorPath, *, lock: Path, check: Check = always_wanted) -> list[str]:
    """Fetch the submodules, and return a warning for each that cannot be fetched."""
    if not (folder / ".gitmodules").is_file():
        return []
    listed = try_git(folder, "config", "-z", "--file=.gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    if listed.errors:
        return [f"No submodule was fetched, as .gitmodules cannot be read: {listed.errors.strip()}"]
    paths = [entry.partition("\n")[2] for entry in listed.output.split("\0")[:-1]]
    problems = {path: _init_submodule(folder, path, lock, check) for path in paths}
    return [f"The submodule {path} could not be fetched. {problem}" for path, problem in problems.items() if problem]


def _init_submodule(folder: ExecutorPath, path: str, lock: Path, check: Check) -> str:
    try:
        with holding(lock, check):  # this writes to the configuration, which all worktrees share
            try_git(folder, "submodule", "init", "--", path)
        options = ("--init", "--recursive", "--checkout")
        done = try_git(folder, "submodule", "update", *options, "--", path, watch=lambda _: check())
    except GitError as error:
        return error.message
    return why_unreachable(done.errors) if done.code else ""


def copy_husky(root: ExecutorPath, folder: ExecutorPath) -> None:
    """Copy in the scripts that husky generates, without which the agent's own git commands run no hook.

    They only start the committed hooks, and their folder ignores itself, so no commit can hold them.
    """
    ignores_itself = (root / HUSKY / ".gitignore").read().strip() == b"*"
    if ignores_itself and folder.kinds([".husky", HUSKY], follow_links=False) == ["folder", ""]:
        root.copy_files(root.walk(f"{HUSKY}/{name}" for name in (root / HUSKY).list_folder()), folder)


def missing_filters(folder: ExecutorPath) -> list[str]:
    """Return a warning for each filter that the repository uses and this machine lacks."""
    text = (folder / ".gitattributes").read().decode(errors="replace")
    used = set(re.findall(r"^[^#\n]*\sfilter=(\S+)", text, re.MULTILINE))
    return [
        f"This repository uses {tool}, which is not set up on this machine, so those files lack their real content."
        for name, tool in CONTENT_FILTERS.items()
        if name in used and try_git(folder, "config", "--get-regexp", rf"^filter\.{name}\.(smudge|process)$").code
    ]
