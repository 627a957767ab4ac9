"""Runs the user's hooks in a task's folder.

Git looks for a relative `core.hooksPath` in the folder that it runs in. A worktree lacks whatever of it is not
committed, such as husky's `.husky/_`, and git then runs no hook and says nothing.
"""

import os
import shlex
import stat
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from kandev.environment import user_environment
from kandev.executors.paths import ExecutorPath, temporary_folder
from kandev.executors.process import Finished
from kandev.git.command import git, git_names, try_git
from kandev.git.failures import Failure, printed
from kandev.git.repository import list_worktrees

COMMIT_HOOKS = ("pre-commit", "prepare-commit-msg", "commit-msg")
MERGE_HOOKS = ("pre-merge-commit", "prepare-commit-msg", "commit-msg")
HOOKS = (*COMMIT_HOOKS, "pre-merge-commit", "post-commit", "post-merge", "pre-push")
# The settings of hook managers, which some people keep out of git.
MANAGER_SETTINGS = (":(glob)lefthook*.*", ":(glob).lefthook*.*", ".lefthook-local", ".pre-commit-config.yaml")
# Lefthook's hooks print this, and then succeed.
NO_LEFTHOOK = "Can't find lefthook in PATH"
OPTIONS_VARIABLE = "GIT_CONFIG_PARAMETERS"


class HookFailed(Failure):
    def __init__(self, message: str, output: str = "", **details: object) -> None:
        fix = f"{message} Please fix the cause, without changing or skipping the hook."
        super().__init__(message, output, code="hook_failed", fix=fix, **details)


@dataclass(frozen=True)
class Hooks:
    """Where a folder's hooks are."""

    location: ExecutorPath
    is_elsewhere: bool = False  # git would not find them by itself
    home: ExecutorPath | None = None  # the user's checkout
    to_copy: Sequence[str] = field(default_factory=list)  # its ignored files that the hooks need

    def present(self, names: Sequence[str] = HOOKS) -> dict[str, ExecutorPath]:
        """Return the file of each of these hooks that exists."""
        found = {name: self.location / name for name in names}
        if self.home:
            copies = {PurePosixPath(name).name: name for name in self.to_copy if self._is_hook(name)}
            found |= {name: self.home / copies[name] for name in names if name in copies}
        kinds = self.location.kinds(map(str, found.values()))
        return {name: file for (name, file), kind in zip(found.items(), kinds, strict=True) if kind == "file"}

    def _is_hook(self, name: str) -> bool:
        return "/" in name and self.location.path.match(str(PurePosixPath(name).parent))


def find_hooks(folder: ExecutorPath) -> Hooks:
    location = folder / git(folder, "rev-parse", "--git-path", "hooks")
    homes = _users_checkouts(folder)
    if not homes:
        return Hooks(location)
    configured = PurePosixPath(_configured(folder) or "/")
    home = next((home for home in homes if (home / configured).is_dir()), homes[0])
    wanted = _untracked(home, *MANAGER_SETTINGS, ignored=True)
    if not configured.is_absolute() and (home / configured).is_dir():
        # Husky's scripts in `_` run the hooks in the folder above their own, which should be the task's version.
        whole = configured.parent if configured.name == "_" else configured
        if not (folder / whole).is_dir():
            return Hooks(home / configured, True, home, _missing(folder, wanted))
        if whole.parts and ".." not in whole.parts:
            if _missing(folder, _untracked(home, f":(literal){whole}", ignored=False)):  # a copy would be a change
                return Hooks(home / configured, True, home, _missing(folder, wanted))
            wanted += _untracked(home, f":(literal){whole}", ignored=True)
        if not wanted and not location.is_dir():
            return Hooks(home / configured, True)
    return Hooks(location, False, home, _missing(folder, wanted))


def hook_warnings(folder: ExecutorPath) -> list[str]:
    """Say which configured hooks git passes over. In a terminal it would too, so nothing is refused for them."""
    hooks, configured = find_hooks(folder), _configured(folder)
    present = hooks.present()
    if configured and not present and not hooks.location.exists():
        return [
            f"No git hook runs, because core.hooksPath names “{configured}”, and there is no such folder. "
            "Install the hooks in your checkout, or in the repository's set-up script."
        ]
    return [
        f"The {name} hook does not run, because it is not executable. To use it: chmod +x {shlex.quote(str(file))}"
        for name, file in present.items()
        if not _is_executable(file)
    ]


def runnable_hooks(folder: ExecutorPath, names: Sequence[str]) -> list[str]:
    return [name for name, file in find_hooks(folder).present(names).items() if _is_executable(file)]


def git_with_hooks(
    folder: ExecutorPath,
    *arguments: str,
    needs: Sequence[str] = (),
    env: Mapping[str, str] | None = None,
    hide_env: bool = False,
    stdin: bytes = b"",
    time_limit: float | None = None,
) -> Finished:
    """Run a git command that runs hooks. Refuse first if one of the hooks that it `needs` could not do its work.

    With `hide_env`, `env` is for git alone, and those hooks get the user's own values.
    """
    with supplied_hooks(folder, needs, hidden=[*env] if env and hide_env else []) as options:
        return try_git(folder, *options, *arguments, env=env, stdin=stdin, time_limit=time_limit)


@contextmanager
def supplied_hooks(
    folder: ExecutorPath, needs: Sequence[str] = (), *, hidden: Sequence[str] = ()
) -> Iterator[list[str]]:
    """Give the folder the user's hooks for a while, and yield the options with which git finds them."""
    hooks = find_hooks(folder)
    with ExitStack() as stack:
        if hooks.home and hooks.to_copy:
            stack.enter_context(_copied(hooks.home, hooks.to_copy, folder))
        needed, options = hooks.present(needs), []
        if hooks.is_elsewhere or (hidden and needed):
            options = ["-c", f"core.hooksPath={stack.enter_context(_wrappers(hooks, hidden))}"]
        _require_lefthook(folder, options, needed)
        yield options


@contextmanager
def _copied(home: ExecutorPath, names: Sequence[str], folder: ExecutorPath) -> Iterator[None]:
    """Copy the files in for a while. Whatever a hook, a merge or an agent writes there meanwhile stays."""
    parents = {str(parent) for name in names for parent in PurePosixPath(name).parents}
    new_folders = _missing(folder, sorted(parents, reverse=True))
    home.copy_files(names, folder, follow_links=True)
    copies = folder.digests(names)
    try:
        yield
    finally:
        digests = zip(names, copies, folder.digests(names), strict=True)
        folder.remove_all(name for name, before, now in digests if now == before)
        for new in (folder / name for name in new_folders):
            if new.is_dir() and not new.list_folder():
                new.remove()


@contextmanager
def _wrappers(hooks: Hooks, hidden: Sequence[str]) -> Iterator[ExecutorPath]:
    """Yield a folder of scripts that run the hooks without the `hidden` variables, or the `-c` that git passes on."""
    own = user_environment()
    restore = "\n".join(
        f"{name}={shlex.quote(own[name])}" if name in own else f"unset {name}" for name in (OPTIONS_VARIABLE, *hidden)
    )
    with temporary_folder(hooks.location.backend, "kandev-hooks-") as wrappers:
        scripts = {}
        for name in hooks.location.list_folder():
            hook = shlex.quote(str(hooks.location / name))
            script = f'#!/bin/sh\n{restore}\n[ -x {hook} ] || exit 0\nexec {hook} "$@"\n'
            scripts[name] = (stat.S_IFREG | 0o700, os.fsencode(script))
        wrappers.put_files(scripts)
        yield wrappers


def _require_lefthook(folder: ExecutorPath, options: Sequence[str], hooks: Mapping[str, ExecutorPath]) -> None:
    name = next((name for name, file in hooks.items() if NO_LEFTHOOK.encode() in file.read()), "")
    if name and NO_LEFTHOOK in (output := printed(try_git(folder, *options, "hook", "run", name, "--", "--help"))):
        raise HookFailed(
            f"The {name} hook cannot run, because lefthook is not installed in the task's folder. Install it there, "
            "as the repository's set-up script can, or on the PATH of Kandev.",
            output,
        )


def _configured(folder: ExecutorPath) -> str:
    return try_git(folder, "config", "--type=path", "core.hooksPath").output.removesuffix("\n")


def _users_checkouts(folder: ExecutorPath) -> list[ExecutorPath]:
    """Return the repository's other checkouts, without those of other tasks. The main checkout needs none."""
    if (folder / ".git").is_dir():
        return []
    [own] = folder.real_paths(["."])
    checkouts = [one.folder for one in list_worktrees(folder) if one.folder.path.parent != own.parent]
    return [checkout for checkout in checkouts if (checkout / ".git").exists()]


def _untracked(home: ExecutorPath, *patterns: str, ignored: bool) -> list[str]:
    options = ["--others", "--exclude-standard", *(["--ignored"] if ignored else [])]
    names = [os.fsdecode(name) for name in git_names(home, "ls-files", *options, "--", *patterns)]
    return [name for name, kind in zip(names, home.kinds(names), strict=True) if kind == "file"]


def _missing(folder: ExecutorPath, names: Sequence[str]) -> list[str]:
    return [name for name, kind in zip(names, folder.kinds(names, follow_links=False), strict=True) if not kind]


def _is_executable(file: ExecutorPath) -> bool:
    [real] = file.real_paths(["."])
    return bool((file / real).parent.modes([real.name]).get(real.name, 0) & 0o111)
