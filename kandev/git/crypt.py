"""Shares git-crypt's keys, which it looks for in each worktree's own git folder."""

import os
import stat

from kandev.executors.paths import ExecutorPath

GIT_CRYPT_KEYS = "git-crypt/keys"


def link_keys(source: ExecutorPath, target: ExecutorPath) -> None:
    """Give the git folder `target` the keys of `source`.

    A copy would outlive “git-crypt lock” in the repository. Through a link to the whole folder, that command in a
    worktree would delete the user's keys. So each key gets a link of its own.
    """
    keys, links = source / GIT_CRYPT_KEYS, target / GIT_CRYPT_KEYS
    if keys.is_dir():
        paths = {name: os.path.relpath(str(keys / name), str(links)) for name in keys.list_folder()}
        links.put_files({name: (stat.S_IFLNK, os.fsencode(path)) for name, path in paths.items()})
