"""The file that an agent's link names. These functions run git, so call them outside a transaction."""

import os
import posixpath
import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from kandev.checkouts import folders
from kandev.checkouts.models import Checkout
from kandev.core.records import text_problem
from kandev.errors import Invalid, NotFound
from kandev.executors.paths import ExecutorPath
from kandev.git.command import git_names
from kandev.git.ignored import copied

MAX_LINK = 4096
SHOWN_BYTES = 500_000
SCHEME = re.compile(r"^file:(?://(?:localhost)?(?=/)|//)?", re.IGNORECASE)
# `:12`, `:12:5`, `:12-20`, `#L12`, `#L12C5-L20`, or a heading such as `#usage`
PLACE = re.compile(r"(?::(\d{1,9})(?:[:-]\d{1,9}){0,2}|#L?(\d{1,9})[\dLC-]{0,40}|#[^/#]*+)$")


@dataclass(frozen=True)
class Target:
    path: str  # from the task's folder
    line: int  # 0 for none


@dataclass(frozen=True)
class Content:
    text: str
    cut: bool


def find_target(checkout: Checkout, link: str) -> Target:
    """Return where in the task's folder a relative, absolute or `file:` link points. The file need not exist."""
    if not 0 < len(link) <= MAX_LINK or text_problem(link):
        raise Invalid("This is not the name of a file.", field="link")
    folder = folders.working_folder(checkout) or folders.own_folder(checkout)
    name, line = SCHEME.sub("", link), 0
    if (place := PLACE.search(name)) and not (folder / name).is_file():
        name, line = name[: place.start()], int(place[1] or place[2] or 0)
    root, real = folder.real_paths([".", name])
    named = PurePosixPath(posixpath.normpath(folder.path / name))
    for path, base in ((real, root), (named, folder.path)):
        if path.is_relative_to(base):
            return Target(str(path.relative_to(base)), line)
    raise NotFound("It is outside the task's folder.")


def read_file(checkout: Checkout, path: str) -> Content:
    """Return the start of a text file. One that may be secret is refused as if it were absent."""
    folder = folders.working_folder(checkout)
    if folder is None or not folder.is_dir():
        raise NotFound("The task has no folder at present.")
    root, real = folder.real_paths([".", path])
    if real != root / path or not (folder / path).is_file() or not _is_public(checkout, folder, path):
        raise NotFound("The task's folder has no such file, or it is one that is kept out of git and may be secret.")
    try:
        content = (folder / path).read(SHOWN_BYTES + 1)
    except OSError as error:
        raise NotFound(f"It cannot be read: {error.strerror}.") from None
    if b"\0" in content:
        raise Invalid("It is not a text file.", code="binary_file")
    return Content(content[:SHOWN_BYTES].decode(errors="replace"), cut=len(content) > SHOWN_BYTES)


def _is_public(checkout: Checkout, folder: ExecutorPath, path: str) -> bool:
    if checkout.repository_id is None:
        return not any(part.startswith(".") for part in path.split("/"))
    name = os.fsencode(path)
    listings = (("--cached", "--others", "--exclude-standard"), ("--recurse-submodules",))
    return name not in copied(folder) and any(
        name in git_names(folder, "ls-files", *options, "--", f":(literal){path}") for options in listings
    )
