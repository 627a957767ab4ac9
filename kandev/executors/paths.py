"""A path together with the backend that has it."""

import stat
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import PurePath, PurePosixPath

from kandev.executors import files
from kandev.executors.backends import THIS_MACHINE
from kandev.executors.base import Backend

FILES_AT_ONCE = 100


@dataclass(frozen=True)
class ExecutorPath:
    """A path on a backend.

    It is not path-like, so `open` and `shutil` refuse it: the file may be on another machine.

    A method that takes `names` is one call to the backend for all of them. `files` says what each returns.
    """

    backend: Backend
    path: PurePosixPath

    def __str__(self) -> str:
        return str(self.path)

    def __truediv__(self, name: str | PurePath) -> "ExecutorPath":
        """As with `Path`, an absolute name replaces the path."""
        return ExecutorPath(self.backend, self.path / name)

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def parent(self) -> "ExecutorPath":
        return ExecutorPath(self.backend, self.path.parent)

    def exists(self) -> bool:
        return self.kinds(["."]) != [""]

    def is_file(self) -> bool:
        return self.kinds(["."]) == ["file"]

    def is_dir(self) -> bool:
        return self.kinds(["."]) == ["folder"]

    def kinds(self, names: Iterable[str], *, follow_links: bool = True) -> list[str]:
        return self.backend.file_operation(files.kinds, str(self), list(names), follow_links)

    def stats(self, names: Iterable[str]) -> list[tuple[int, int, int]]:
        return self.backend.file_operation(files.stats, str(self), list(names))

    def real_paths(self, names: Iterable[str]) -> list[PurePosixPath]:
        return [PurePosixPath(real) for real in self.backend.file_operation(files.real_paths, str(self), list(names))]

    def list_folder(self) -> list[str]:
        return self.backend.file_operation(files.list_folder, str(self))

    def modes(self, names: Iterable[str] = (".",), *, without: Iterable[str] = ()) -> dict[str, int]:
        return self.backend.file_operation(files.modes, str(self), list(names), list(without))

    def walk(self, names: Iterable[str] = (".",), *, without: Iterable[str] = ()) -> list[str]:
        """The files and links at or under these names."""
        return sorted(name for name, mode in self.modes(names, without=without).items() if not stat.S_ISDIR(mode))

    def find_folders(self, names: Iterable[str], signs: Iterable[tuple[str, str]]) -> list[str]:
        return self.backend.file_operation(files.find_folders, str(self), list(names), list(signs))

    def size(self) -> int:
        return self.backend.file_operation(files.size, str(self))

    def blob_ids(self, names: Iterable[str], algorithm: str) -> list[str]:
        return self.backend.file_operation(files.blob_ids, str(self), list(names), algorithm)

    def digests(self, names: Iterable[str]) -> list[str]:
        return self.backend.file_operation(files.digests, str(self), list(names))

    def read(self, most: int = -1) -> bytes:
        return self.backend.file_operation(files.read, str(self), most)

    def write(self, content: bytes, *, append: bool = False) -> None:
        self.backend.file_operation(files.write, str(self), content, append)

    def put_files(self, contents: Mapping[str, tuple[int, bytes]]) -> None:
        """Replace files and links, each given by its mode and its content or target."""
        packed = {name: (mode, time.time_ns(), content) for name, (mode, content) in contents.items()}
        self.backend.file_operation(files.unpack, str(self), packed)

    def set_modes(self, modes: Mapping[str, int]) -> None:
        self.backend.file_operation(files.set_modes, str(self), dict(modes))

    def make_folders(self, names: Iterable[str]) -> None:
        self.backend.file_operation(files.make_folders, str(self), list(names))

    def remove_all(self, names: Iterable[str]) -> None:
        self.backend.file_operation(files.remove_all, str(self), list(names))

    def make_folder(self) -> None:
        self.backend.file_operation(files.make_folder, str(self))

    def rename(self, to: "ExecutorPath") -> None:
        self.backend.file_operation(files.rename, str(self), str(to))

    def remove(self) -> None:
        self.backend.file_operation(files.remove, str(self))

    def copy_files(self, names: Sequence[str], to: "ExecutorPath", *, follow_links: bool = False) -> None:
        """Copy files of this folder, with their modes and times, into a folder of any backend."""
        if to.backend is self.backend:
            self.backend.file_operation(files.copy, str(self), list(names), str(to), follow_links)
            return
        for start in range(0, len(names), FILES_AT_ONCE):
            batch = list(names[start : start + FILES_AT_ONCE])
            packed = self.backend.file_operation(files.pack, str(self), batch, follow_links)
            to.backend.file_operation(files.unpack, str(to), dict(zip(batch, packed, strict=True)))


def on_this_machine(path: str | PurePath) -> ExecutorPath:
    return ExecutorPath(THIS_MACHINE, PurePosixPath(path))


@contextmanager
def temporary_folder(backend: Backend, prefix: str) -> Iterator[ExecutorPath]:
    folder = ExecutorPath(backend, PurePosixPath(backend.file_operation(files.make_temporary_folder, prefix)))
    try:
        yield folder
    finally:
        folder.remove()
