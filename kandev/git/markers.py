"""Finds conflict markers that a change adds."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from kandev.executors.paths import ExecutorPath
from kandev.git.changes import diff_trees
from kandev.git.command import git_bytes, readable

USUAL_SIZE = 7
# A row of “=” is not enough, since it also underlines a heading.
MARKER = re.compile(rb"^(<{7,}|>{7,}|\|{7})(?: .*|\r)?$", re.MULTILINE)


def files_with_markers(folder: ExecutorPath, before: Sequence[str], tree: str) -> list[str]:
    """Return the files of `tree` with conflict markers that none of the trees or commits in `before` has there."""
    return sorted(set.intersection(*(set(_marked(folder, one, tree)) for one in set(before))))


@lru_cache(maxsize=64)
def _marked(folder: ExecutorPath, since: str, tree: str) -> list[str]:
    fields = iter(diff_trees(folder, since, tree, "-z", "--raw", r"-G^(<{7}|>{7}|\|{7})").split(b"\0")[:-1])
    found = []
    for field in fields:
        _, _, old, new, status = field.decode().split()
        name = next(fields)
        name = next(fields) if status.startswith("R") else name
        if _are_from_a_conflict(_markers(folder, new) - _markers(folder, old)):
            found.append(name)
    return readable(found)


def _markers(folder: ExecutorPath, blob: str) -> Counter[bytes]:
    return Counter(MARKER.findall(git_bytes(folder, "cat-file", "--batch", stdin=f"{blob}\n".encode())))


def _are_from_a_conflict(markers: Counter[bytes]) -> bool:
    """A repository can ask for longer markers. Those count only as a pair, since a long row may be a decoration."""
    return any(len(one) == USUAL_SIZE or {b"<" * len(one), b">" * len(one)} <= markers.keys() for one in markers)
