"""A worktree's ignored files. They stay out of git, since they are where secrets live."""

import filecmp
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from kandev.git.command import git, git_names

CACHES = {"node_modules", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".next", ".gradle"}


def copied_list(folder: Path) -> Path:
    """Names the files that were copied in. It lies beside the worktree, so that it outlasts an archive."""
    return folder.with_name(f"{folder.name}.kandev-copied")


def copied(folder: Path) -> list[bytes]:
    return copied_list(folder).read_bytes().split(b"\0")[:-1] if copied_list(folder).exists() else []


def remember_copied(folder: Path, names: Iterable[str]) -> None:
    with copied_list(folder).open("ab") as file:
        file.writelines(os.fsencode(name) + b"\0" for name in names)


def unstage_copied(folder: Path, env: Mapping[str, str] | None = None) -> None:
    """A copied file stays out of commits even after a `.gitignore` has stopped covering it."""
    if names := copied(folder):
        git(folder, "update-index", "--force-remove", "-z", "--stdin", stdin=b"\0".join(names) + b"\0", env=env)


def worth_keeping(folder: Path) -> set[Path]:
    """Every ignored file, apart from those in a folder that a package manager or a build makes again."""
    listed = git_names(folder, "ls-files", "--others", "--ignored", "--exclude-standard", "--directory")
    return {
        path.relative_to(folder)
        for name in [*listed, *copied(folder)]
        for path in files_under(folder / os.fsdecode(name))
    }


def files_under(path: Path) -> Iterator[Path]:
    if path.is_symlink() or path.is_file():
        yield path
    elif path.is_dir() and not _is_rebuildable(path):
        for entry in path.iterdir():
            yield from files_under(entry)


def copy_files(names: Iterable[Path], source: Path, target: Path) -> None:
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (target / name).unlink(missing_ok=True)
        shutil.copy2(source / name, target / name, follow_symlinks=False)


def not_in(other: Path, names: Iterable[Path], folder: Path) -> list[str]:
    """Those of the files of which `other` has no equal copy."""
    _, *different = filecmp.cmpfiles(folder, other, sorted(map(str, names)), shallow=False)
    return [os.fsencode(name).decode(errors="replace") for group in different for name in group]


def _is_rebuildable(folder: Path) -> bool:
    is_marked = (folder / "CACHEDIR.TAG").exists() or (folder / "pyvenv.cfg").exists()
    return folder.name in CACHES or is_marked or (folder.name == "target" and (folder.parent / "pom.xml").exists())
