"""The file operations that every backend offers.

A backend that is not this machine runs this file's source there with `python3`. So it imports only the standard
library, works on older versions of Python, and takes and returns only literals.
"""

from __future__ import annotations

import ast
import errno
import hashlib
import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

KINDS = {stat.S_IFREG: "file", stat.S_IFDIR: "folder", stat.S_IFLNK: "link"}
BLOCK = 1 << 20


def kinds(folder: str, names: Sequence[str], follow_links: bool) -> list[str]:
    """For each name: `file`, `folder`, `link`, `other`, or nothing where it is missing or out of reach."""
    return [_kind(Path(folder, name), follow_links) for name in names]


def stats(folder: str, names: Sequence[str]) -> list[tuple[int, int, int]]:
    """For each name: when it last changed, in nanoseconds, its size and its inode. All are 0 where it is missing."""
    found = []
    for name in names:
        try:
            facts = os.lstat(os.path.join(folder, name))  # noqa: PTH118 (`Path` takes longer than the call itself)
            found.append((facts.st_ctime_ns, facts.st_size, facts.st_ino))
        except OSError:
            found.append((0, 0, 0))
    return found


def real_paths(folder: str, names: Sequence[str]) -> list[str]:
    return [os.path.realpath(Path(folder, name)) for name in names]


def list_folder(folder: str) -> list[str]:
    return sorted(entry.name for entry in Path(folder).iterdir())


def modes(folder: str, names: Sequence[str], without: Sequence[str]) -> dict[str, int]:
    """The mode of each file, link and folder at or under these names, apart from `without`. Links are not followed."""
    found, skipped, pending = {}, set(without), [os.path.normpath(name) for name in names]
    while pending:
        name = pending.pop()
        if name in skipped or name in found:
            continue
        try:
            mode = Path(folder, name).lstat().st_mode
            inside = list_folder(str(Path(folder, name))) if stat.S_ISDIR(mode) else []
        except (FileNotFoundError, NotADirectoryError):
            continue
        if stat.S_IFMT(mode) in KINDS:
            found[name] = mode
        pending += inside if name == "." else [f"{name}/{entry}" for entry in inside]
    return found


def find_folders(folder: str, names: Sequence[str], signs: Sequence[tuple[str, str]]) -> list[str]:
    """The topmost folders at or under these names that fit a sign.

    A sign is a folder's name, or `*`, and a path from that folder which must exist.
    """
    found, seen, pending = [], set(), [Path(folder, name) for name in names]
    while pending:
        path = pending.pop()
        if path in seen or _kind(path, False) != "folder":
            continue
        seen.add(path)
        if any(name in ("*", path.name) and _kind(path / sign, True) for name, sign in signs):
            found.append(path)
        else:
            pending += path.iterdir()
    tops = set(found)
    return sorted(str(path.relative_to(folder)) for path in found if tops.isdisjoint(path.parents))


def size(path: str) -> int:
    """The bytes that a folder takes on the disk, or 0 if it is missing."""
    total, linked, pending = 0, set(), [path]
    while pending:
        with suppress(OSError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                with suppress(OSError):  # an agent may remove it meanwhile
                    facts = entry.stat(follow_symlinks=False)
                    if facts.st_ino not in linked:
                        total += facts.st_blocks * 512
                    if stat.S_ISDIR(facts.st_mode):
                        pending.append(entry.path)
                    elif facts.st_nlink > 1:
                        linked.add(facts.st_ino)
    return total


def blob_ids(folder: str, names: Sequence[str], algorithm: str) -> list[str]:
    """For each name, the id that git gives to exactly these bytes, or nothing if it is no file or link."""
    return [_blob_id(Path(folder, name), algorithm) for name in names]


def digests(folder: str, names: Sequence[str]) -> list[str]:
    """For each name, a hash of the file's content or the link's target, or nothing where it cannot be read."""
    return [_digest(Path(folder, name)) for name in names]


def read(path: str, most: int) -> bytes:
    """Return the file's first `most` bytes, or all for -1, or empty bytes if there is no such file."""
    if _kind(Path(path), True) != "file":
        return b""
    with Path(path).open("rb") as file:
        return file.read(most)


def write(path: str, content: bytes, append: bool) -> None:
    with Path(path).open("ab" if append else "wb") as file:
        file.write(content)


def make_folder(path: str) -> None:
    Path(path).mkdir(parents=True, exist_ok=True)


def make_temporary_folder(prefix: str) -> str:
    return tempfile.mkdtemp(prefix=prefix)


def rename(path: str, to: str) -> None:
    Path(path).rename(to)


def remove(path: str) -> None:
    """Remove a file, or as much of a folder as possible. A missing path is ignored."""
    if _kind(Path(path), False) == "folder":
        shutil.rmtree(path, ignore_errors=True)
        if _kind(Path(path), False):  # some tools make their folders read-only
            with suppress(OSError):
                found = modes(path, ["."], [])
                set_modes(path, {name: mode | stat.S_IRWXU for name, mode in found.items() if stat.S_ISDIR(mode)})
            shutil.rmtree(path, ignore_errors=True)
    else:
        with suppress(FileNotFoundError, NotADirectoryError):
            Path(path).unlink()


def remove_all(folder: str, names: Sequence[str]) -> None:
    for name in names:
        if _is_inside(folder, name):
            remove(str(Path(folder, name)))


def make_folders(folder: str, names: Sequence[str]) -> None:
    for name in names:
        if _is_inside(folder, name):
            with suppress(FileExistsError, NotADirectoryError):
                make_folder(str(Path(folder, name)))


def set_modes(folder: str, wanted: dict[str, int]) -> None:
    """Set the permissions of those files and folders that exist and are of the same kind."""
    for name in sorted(wanted, reverse=True):
        with suppress(FileNotFoundError, NotADirectoryError):
            path, mode = Path(folder, name), wanted[name]
            now = path.lstat().st_mode
            same_kind = stat.S_IFMT(now) == stat.S_IFMT(mode) != stat.S_IFLNK
            if now != mode and same_kind and _is_inside(folder, name):
                path.chmod(stat.S_IMODE(mode))


def copy(folder: str, names: Sequence[str], to: str, follow_links: bool) -> None:
    for name in names:
        shutil.copy2(Path(folder, name), _prepare_path(to, name), follow_symlinks=follow_links)


def pack(folder: str, names: Sequence[str], follow_links: bool) -> list[tuple[int, int, bytes]]:
    """Each file's mode, time and content, for `unpack` on another backend. A link's content is its target."""
    packed = []
    for path in (Path(folder, name) for name in names):
        facts = path.stat() if follow_links else path.lstat()
        content = _link_target(path) if stat.S_ISLNK(facts.st_mode) else path.read_bytes()
        packed.append((facts.st_mode, facts.st_mtime_ns, content))
    return packed


def unpack(folder: str, packed: dict[str, tuple[int, int, bytes]]) -> None:
    for name, (mode, time, content) in packed.items():
        path = _prepare_path(folder, name)
        if stat.S_ISLNK(mode):
            path.symlink_to(os.fsdecode(content))
        else:
            path.touch(0o600)
            path.write_bytes(content)
            path.chmod(mode & 0o777)
            os.utime(path, ns=(time, time))


def _is_inside(folder: str, name: str) -> bool:
    path = Path(folder, name)
    inside = Path(os.path.realpath(path.parent)).is_relative_to(os.path.realpath(folder))
    return name == "." or (path.name != ".." and inside)


def _prepare_path(folder: str, name: str) -> Path:
    """Prepare the path for a new file. Refuse it if a link would lead the write out of the folder."""
    path = Path(folder, name)
    if not _is_inside(folder, name):
        raise PermissionError(errno.EPERM, f"It leads out of {folder}", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    return path


def _kind(path: Path, follow_links: bool) -> str:
    try:
        return KINDS.get(stat.S_IFMT((path.stat() if follow_links else path.lstat()).st_mode), "other")
    except (OSError, ValueError):
        return ""


def _link_target(path: Path) -> bytes:
    return os.readlink(os.fsencode(path))  # noqa: PTH115 (`Path` would drop a final slash)


def _blob_id(path: Path, algorithm: str) -> str:
    kind = _kind(path, False)
    if kind == "link":
        target = _link_target(path)
        return hashlib.new(algorithm, b"blob %d\0%s" % (len(target), target)).hexdigest()
    if kind != "file":
        return ""
    digest = hashlib.new(algorithm, b"blob %d\0" % path.stat().st_size)
    with path.open("rb") as file:
        while block := file.read(BLOCK):
            digest.update(block)
    return digest.hexdigest()


def _digest(path: Path) -> str:
    with suppress(OSError):
        if blob := _blob_id(path, "sha256"):
            return f"{_kind(path, False)} {blob}"
    return ""


if __name__ == "__main__":
    operation, arguments = ast.literal_eval(sys.stdin.read())
    try:
        print(ascii({"result": globals()[operation](*arguments)}))
    except OSError as error:
        print(ascii({"error": (error.errno, error.strerror or str(error), error.filename and str(error.filename))}))
