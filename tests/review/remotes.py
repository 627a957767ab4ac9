"""Hooks, and remotes that are bare repositories. Browser specs use these too, so nothing here needs Django."""

from pathlib import Path

from kandev.executors.paths import on_this_machine
from kandev.git.command import git
from kandev.git.commits import commit_all


class Remote(type(Path())):
    def git(self, *arguments):
        return git(self, *arguments)


def script(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f"#!/bin/sh\n{text}\n")
    file.chmod(0o755)


def add_remote(home, tmp_path, name="origin"):
    remote = Remote(tmp_path / f"{name}.git")
    git(home, "clone", "--bare", str(home), str(remote))
    git(home, "remote", "add", name, str(remote))
    git(home, "fetch", name)
    return remote


def push_as_colleague(remote, branch, files, message="Theirs"):
    theirs = Path(remote.parent, "colleague")
    if not theirs.exists():
        git(remote.parent, "init", str(theirs))
        git(theirs, "config", "user.name", "Colleague")
        git(theirs, "config", "user.email", "colleague@example.com")
    git(theirs, "fetch", str(remote), branch)
    git(theirs, "checkout", "--detach", "FETCH_HEAD")
    for name, text in files.items():
        (theirs / name).write_text(text)
    commit = commit_all(on_this_machine(theirs), message)
    git(theirs, "push", str(remote), f"HEAD:refs/heads/{branch}")
    return commit
