"""Finds conflict markers that a change adds."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from kandev.executors.paths import ExecutorPath
from kandev.git.command import git_bytes
from kandev.git.diffs import Differ, Entry, describe_files

USUAL_SIZE = 7
# A row of “=” is not enough, since it also underlines a heading.
MARKER = re.compile(rb"^(<{7,}|>{7,}|\|{7})(?: .*|\r)?$", re.MULTILINE)


def files_with_markers(folder: ExecutorPath, before: Sequence[str], tree: str) -> list[str]:
    """Return the files of `tree` with conflict markers that none of the commit or tree ids in `before` has there."""
    return sorted(set.intersection(*(set(_marked(folder, one, tree)) for one in set(before))))


@lru_cache(maxsize=64)
def _marked(folder: ExecutorPath, since: str, tree: str) -> list[str]:
    return list(filter(None, describe_files(folder, since, tree, _paths_if_marked)))


def _paths_if_marked(differ: Differ, entries: list[Entry]) -> list[str]:
    paths = [""] * len(entries)
    for number in map(int, differ.diff_entries(entries, "--name-only", r"-G^(<{7}|>{7}|\|{7})").split()):
        entry = entries[number]
        if _are_from_a_conflict(_markers(differ.folder, entry.new_blob) - _markers(differ.folder, entry.old_blob)):
            paths[number] = entry.path
    return paths


def _markers(folder: ExecutorPath, blob: str) -> Counter[bytes]:
    return Counter(MARKER.findall(git_bytes(folder, "cat-file", "--batch", stdin=f"{blob}\n".encode())))


def _are_from_a_conflict(markers: Counter[bytes]) -> bool:
    """A repository can ask for longer markers. Those count only as a pair, since a long row may be a decoration."""
    return any(len(one) == USUAL_SIZE or {b"<" * len(one), b">" * len(one)} <= markers.keys() for one in markers)
