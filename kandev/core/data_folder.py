"""The folder that holds the database, the keys and the worktrees."""

import os
import secrets
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path

from kandev.errors import Invalid


def open_data_folder() -> Path:
    folder = Path(os.environ.get("KANDEV_DATA_DIR") or user_data_path("kandev")).expanduser().resolve()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(0o700)
    except OSError as error:
        raise Invalid(
            f"Kandev cannot use {folder} as its data folder: {error.strerror}. "
            "Set KANDEV_DATA_DIR to a folder that you own."
        ) from error
    return folder


def stored_key(path: Path) -> str:
    """Read a key, making it on first use. Commands that start together get the same one."""
    with FileLock(path.with_name("keys.lock")):
        if not path.exists():
            draft = path.with_suffix(".new")
            draft.touch(mode=0o600)
            draft.write_text(secrets.token_urlsafe(48))
            draft.replace(path)
        return path.read_text().strip()
