"""A backup is a tar file with the database as SQLite, the keys, and the files of archived tasks that git lacks."""

import os
import shutil
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from django.conf import settings
from django.db import connection

from kandev.core import address, copying
from kandev.core.schema import apply_migrations
from kandev.errors import Conflict, Invalid

DATABASE = "kandev.sqlite3"
EXTRA_FILES = ("secrets.key", "session.key", "archive")


def back_up(path: Path, *, parts: tuple[str, ...] = EXTRA_FILES) -> None:
    """Write a consistent backup, even while Kandev runs. The file is written atomically, readable only by its owner."""
    if os.path.lexists(path):
        raise Conflict(f"{path} exists already. Choose another name, or delete it first.")
    try:
        with TemporaryDirectory(prefix=".kandev-backup-", dir=path.parent) as scratch:
            snapshot, draft = Path(scratch, DATABASE), Path(scratch, "backup.tar")
            _snapshot(snapshot)
            draft.touch(mode=0o600)
            with draft.open("wb") as file:
                with tarfile.open(fileobj=file, mode="w") as tar:
                    tar.add(snapshot, DATABASE)
                    for name in parts:
                        if (settings.DATA_DIR / name).exists():
                            tar.add((settings.DATA_DIR / name).resolve(), name)
                file.flush()
                os.fsync(file.fileno())
            draft.rename(path)
    except (OSError, sqlite3.Error) as error:
        raise Conflict(
            f"No backup was written to {path}: {error}. Choose a folder that exists and has room."
        ) from error


def unpack(path: Path, folder: Path) -> Path:
    """Unpack a backup, and return its database once that is known to be sound."""
    not_one = Invalid(f"{path} is not a whole backup of Kandev. Give a file that “kandev backup” wrote.")
    try:
        with tarfile.open(path) as tar:
            for member in tar:
                if PurePosixPath(member.name).parts[:1] in [(name,) for name in (DATABASE, *EXTRA_FILES)]:
                    _extract(tar, member, folder)
        if not all(
            (folder / name).is_file() and not (folder / name).is_symlink() for name in (DATABASE, "secrets.key")
        ):
            raise not_one
        with closing(sqlite3.connect(folder / DATABASE)) as database:
            database.execute("SELECT count(*) FROM django_migrations")
            if database.execute("PRAGMA quick_check").fetchall() != [("ok",)]:
                raise not_one
    except (tarfile.TarError, sqlite3.Error, EOFError) as error:
        raise not_one from error
    except OSError as error:
        raise Invalid(f"{path} cannot be restored: {error.strerror}.") from error
    return folder / DATABASE


def put_back_files(folder: Path) -> None:
    # A data folder that a server has used may belong to another database, whose secrets need the key in it.
    if address.has_served() and (folder / "secrets.key").read_text().strip() != settings.SECRETS_KEY:
        raise Conflict(
            f"The data folder {settings.DATA_DIR} holds the key of another installation, and a restore would "
            "replace it. Set KANDEV_DATA_DIR to an empty folder."
        )
    for name in EXTRA_FILES:
        source, target = folder / name, settings.DATA_DIR / name
        if source.is_dir():
            target.mkdir(exist_ok=True)
            for kept in source.iterdir():
                if not os.path.lexists(target / kept.name):
                    shutil.move(kept, target)
        elif source.is_file():
            source.replace(target)


def _extract(tar: tarfile.TarFile, member: tarfile.TarInfo, folder: Path) -> None:
    """Write one member, and refuse one that would reach out of the folder.

    Python has filters for this only from 3.11.4 on. A task's archived links may point anywhere, so nothing is ever
    written through a link, or over another member.
    """
    parts = PurePosixPath(member.name).parts
    path = folder.joinpath(*parts)
    if ".." in parts or any(folder.joinpath(*parts[:count]).is_symlink() for count in range(1, len(parts) + 1)):
        raise tarfile.ExtractError(member.name)
    path.parent.mkdir(parents=True, exist_ok=True)
    if member.isdir():
        path.mkdir(exist_ok=True)
    elif member.issym() and parts[0] == "archive" and len(parts) > 2:
        path.symlink_to(member.linkname)
    elif (member.isreg() or _is_hard_link_to_file(tar, member)) and (content := tar.extractfile(member)):
        with path.open("xb") as file:
            shutil.copyfileobj(content, file)
        path.chmod(member.mode & 0o777 | 0o600)
    else:
        raise tarfile.ExtractError(member.name)


def _is_hard_link_to_file(tar: tarfile.TarFile, member: tarfile.TarInfo) -> bool:
    """Return whether the member repeats a file of the backup, from which its content is then read."""
    return member.islnk() and any(other.name == member.linkname and other.isreg() for other in tar.getmembers())


def _snapshot(path: Path) -> None:
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM INTO %s", [str(path)])
        return
    with copying.opened(path) as alias, connection.cursor() as cursor:
        apply_migrations(alias)
        # Not `atomic`, which would make every writer wait.
        cursor.execute("BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        try:
            copying.copy_rows("default", alias)
        finally:
            cursor.execute("ROLLBACK")
