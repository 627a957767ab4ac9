"""Adds and changes repositories. These functions run git, so call them outside a transaction."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from kandev.accounts.models import User
from kandev.accounts.users import require_admin, require_may_change
from kandev.core import records
from kandev.errors import Invalid, Refusal
from kandev.git import addresses, cloning
from kandev.projects.models import Repository, Workspace
from kandev.projects.models.workspace import clones_folder
from kandev.projects.services import add_repository, checked_location

MAX_SUGGESTIONS = 50

Report = Callable[[str], None]


def add(
    user: User,
    workspace: Workspace,
    *,
    local_path: str = "",
    url: str = "",
    report: Report = lambda _: None,
    **fields: Any,
) -> Repository:
    """Add a checkout, or a clone of `url`. `report` is called with the clone's progress."""
    if bool(local_path) == bool(url):
        raise Invalid(
            "Give either a folder on this machine or an address to clone.",
            api_message="Give either local_path, a folder on this machine, or url, an address to clone.",
        )
    blank = Repository()
    require_may_change(user, Repository, [name for name, value in fields.items() if value != getattr(blank, name)])
    if local_path:
        return add_repository(workspace, local_path=local_path, **fields)
    if workspace.repositories.filter(url=addresses.without_credentials(addresses.checked_address(url))).exists():
        raise Invalid("This workspace has that repository already.", field="url")
    with cloned(user, url, report) as place:
        return add_repository(workspace, **place, **fields)


@contextmanager
def cloned(user: User, url: str, report: Report) -> Iterator[dict[str, str]]:
    """Clone the URL, and yield the clone's `local_path` and `url`. The clone is deleted if the block fails."""
    require_admin(user)  # a clone is made with this machine's keys
    url = addresses.checked_address(url)
    folder = clones_folder() / records.new_id() / addresses.project_name(url)
    folder.parent.mkdir(parents=True)
    try:
        try:
            cloning.clone(url, folder, report)
        except Refusal as refusal:
            refusal.field = "url"
            raise
        yield {"local_path": str(folder), "url": addresses.without_credentials(url)}
    except BaseException:
        shutil.rmtree(folder.parent, ignore_errors=True)
        raise


def change(user: User, repository: Repository, **changes: Any) -> Repository:
    return records.update(repository, **checked(user, repository, changes))


def checked(user: User, repository: Repository, changes: dict[str, Any]) -> dict[str, Any]:
    """Check the user's rights and the folder and branch, and return the changes to store."""
    require_may_change(user, Repository, changes)
    if not changes.keys() & {"local_path", "default_branch"}:
        return changes
    found = checked_location(
        changes.get("local_path", repository.local_path), changes.get("default_branch", repository.default_branch)
    )
    return changes | {name: value for name, value in found.items() if name in changes}


def suggest_folders(user: User, typed: str) -> list[dict[str, Any]]:
    """The folders whose path starts with what was typed, spelled as it was typed."""
    require_admin(user)
    parent, slash, start = typed.rpartition("/")
    folder = Path(os.path.expanduser(parent + slash))  # noqa: PTH111 (`Path` raises on an unknown user)
    try:
        names = sorted((entry.name for entry in folder.iterdir()), key=str.casefold) if folder.is_absolute() else []
    except (OSError, ValueError):
        return []
    # Unlike `Path`, `os.path` does not raise on a folder that may not be read.
    fitting = [
        name
        for name in names
        if name.casefold().startswith(start.casefold())
        and (start or not name.startswith("."))
        and not records.text_problem(name)
        and os.path.isdir(folder / name)  # noqa: PTH112
    ]
    return [
        {"path": f"{parent}/{name}", "is_repository": os.path.lexists(folder / name / ".git")}
        for name in fitting[:MAX_SUGGESTIONS]
    ]
