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
from collections.abc import Iterator, Sequence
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


def walk(folder: str, names: Sequence[str], skip: Sequence[tuple[str, str]]) -> list[str]:
    """The files and links at or under these names. Links are not followed.

    Each of `skip` is a folder's name, or `*`, and a path from that folder which must exist for it to be left out.
    """
    return sorted({str(path.relative_to(folder)) for name in names for path in _walk(Path(folder, name), skip)})


def digests(folder: str, names: Sequence[str]) -> list[str]:
    """For each name, a hash of the file's content or the link's target, or nothing where it cannot be read."""
    return [_digest(Path(folder, name)) for name in names]


def read(path: str, most: int) -> bytes:
    """Return the file's first `most` bytes, or all for -1, or empty bytes if there is no such file."""
    if _kind(Path(path), True) != "file":
        return b""
    with Path(path).open("rb") as file:
        return file.read(most)


def write(folder: str, contents: dict[str, bytes], append: bool) -> None:
    for name, content in contents.items():
        with Path(folder, name).open("ab" if append else "wb") as file:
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
    else:
        Path(path).unlink(missing_ok=True)


def copy(folder: str, names: Sequence[str], to: str, follow_links: bool) -> None:
    for name in names:
        shutil.copy2(Path(folder, name), _prepare_path(to, name), follow_symlinks=follow_links)


def pack(folder: str, names: Sequence[str], follow_links: bool) -> list[tuple[int, int, bytes]]:
    """Each file's mode, time and content, for `unpack` on another backend. A link's content is its target."""
    packed = []
    for path in (Path(folder, name) for name in names):
        facts = path.stat() if follow_links else path.lstat()
        content = os.fsencode(path.readlink()) if stat.S_ISLNK(facts.st_mode) else path.read_bytes()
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


def _prepare_path(folder: str, name: str) -> Path:
    """Prepare the path for a new file. Refuse it if a link would lead the write out of the folder."""
    path = Path(folder, name)
    if path.name == ".." or not path.parent.resolve().is_relative_to(Path(folder).resolve()):
        raise PermissionError(errno.EPERM, f"It leads out of {folder}", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    return path


def _kind(path: Path, follow_links: bool) -> str:
    try:
        return KINDS.get(stat.S_IFMT((path.stat() if follow_links else path.lstat()).st_mode), "other")
    except (OSError, ValueError):
        return ""


def _walk(path: Path, skip: Sequence[tuple[str, str]]) -> Iterator[Path]:
    kind = _kind(path, False)
    if kind in ("file", "link"):
        yield path
    elif kind == "folder" and not any(name in ("*", path.name) and _kind(path / sign, True) for name, sign in skip):
        for entry in path.iterdir():
            yield from _walk(entry, skip)


def _digest(path: Path) -> str:
    kind, digest = _kind(path, False), hashlib.sha256()
    with suppress(OSError):
        if kind == "link":
            return f"link to {path.readlink()}"
        if kind == "file":
            with path.open("rb") as file:
                while block := file.read(BLOCK):
                    digest.update(block)
            return digest.hexdigest()
    return ""


if __name__ == "__main__":
    operation, arguments = ast.literal_eval(sys.stdin.read())
    try:
        print(ascii({"result": globals()[operation](*arguments)}))
    except OSError as error:
        print(ascii({"error": (error.errno, error.strerror or str(error), error.filename and str(error.filename))}))
