"""Which ignored folders a package manager or a build makes again, so that they need not be kept."""

import os
from collections.abc import Iterable, Mapping
from fnmatch import fnmatch
from pathlib import PurePosixPath

from kandev.executors.paths import ExecutorPath
from kandev.git.command import git_bytes
from kandev.git.ignored import ignored_among

CACHE_NAMES = (
    *("node_modules", ".next", ".nuxt", ".svelte-kit", ".turbo", ".parcel-cache", ".gradle"),
    *("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".nox"),
)
# Folders that only a tool writes to: a name, and a path from the folder that must exist.
CACHES = [*((name, ".") for name in CACHE_NAMES), ("*", "CACHEDIR.TAG"), ("*", "pyvenv.cfg"), ("target", "../pom.xml")]
# People use these names too, so they count only where the repository itself ignores the folder.
OUTPUT_NAMES = ("build", "dist", "_build", "_site", "coverage", "htmlcov")
# Secrets, databases and notes, which are kept even among a build's output.
PRECIOUS = (
    *(".env*", "*.env", "*.pem", "*.key", "*.p12", "*.jks", "*.keystore"),
    *("*.db", "*.db-wal", "*.sqlite*", "*.md", "*.patch", "*.diff", "notes*", "todo*"),
)


def rebuildable(folder: ExecutorPath, env: Mapping[str, str] | None = None) -> tuple[list[str], list[str]]:
    """Return the checkout's rebuildable folders, and the files in them that are kept all the same."""
    listed = git_bytes(folder, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory", env=env)
    ignored = [os.fsdecode(name[:-1]) for name in listed.split(b"\0") if name.endswith(b"/")]
    caches = folder.find_folders(ignored, CACHES)
    outputs = _outside(_build_output(folder, ignored), caches)
    precious = [name for name in folder.walk(outputs, without=caches) if _is_precious(name)]
    return sorted(_outside(caches, outputs) + outputs), precious


def _build_output(folder: ExecutorPath, ignored: list[str]) -> list[str]:
    named = [name for name in ignored if PurePosixPath(name).name in OUTPUT_NAMES]
    # One with a `.git` is a checkout, such as that of a published site.
    named = [name for name, kind in zip(named, folder.kinds(f"{one}/.git" for one in named), strict=True) if not kind]
    return sorted(ignored_among(folder, named, by_repository=True))


def _is_precious(name: str) -> bool:
    return any(fnmatch(name.rpartition("/")[2].lower(), pattern) for pattern in PRECIOUS)


def _outside(names: Iterable[str], folders: Iterable[str]) -> list[str]:
    tops = set(folders)
    return [name for name in names if tops.isdisjoint(with_parents(name))]


def with_parents(name: str) -> list[str]:
    """Return `a`, `a/b` and `a/b/c` for `a/b/c`."""
    parts = name.split("/")
    return ["/".join(parts[:count]) for count in range(1, len(parts) + 1)]
