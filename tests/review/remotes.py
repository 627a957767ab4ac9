"""Hooks, and remotes that are bare repositories."""

from kandev.git.command import git
from tests.review.conftest import Folder


def script(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f"#!/bin/sh\n{text}\n")
    file.chmod(0o755)


def add_remote(home, tmp_path, name="origin"):
    remote = Folder(tmp_path / f"{name}.git")
    home.git("clone", "--bare", str(home), str(remote))
    home.git("remote", "add", name, str(remote))
    home.git("fetch", name)
    return remote


def push_as_colleague(remote, branch, files, message="Theirs"):
    theirs = Folder(remote.parent / "colleague")
    if not theirs.exists():
        git(remote, "init", str(theirs))
        theirs.git("config", "user.name", "Colleague")
        theirs.git("config", "user.email", "colleague@example.com")
    theirs.git("fetch", str(remote), branch)
    theirs.git("checkout", "--detach", "FETCH_HEAD")
    commit = theirs.commit(files, message)
    theirs.git("push", str(remote), f"HEAD:refs/heads/{branch}")
    return commit
