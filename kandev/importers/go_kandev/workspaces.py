"""Workspaces and their repositories."""

import os
import re
from pathlib import Path

from kandev.errors import Refusal
from kandev.git import repository as git
from kandev.importers.go_kandev.profiles import checked_profile
from kandev.importers.go_kandev.rows import MAX_NAME, Row
from kandev.importers.go_kandev.run import Run, ids_of
from kandev.projects.models import Repository, Workspace

CREDENTIALS = re.compile(r"^(https?://)[^/]*@")


def import_workspaces(run: Run) -> list[Workspace]:
    workspaces = [
        Workspace(
            id=row.id,
            name=row.name(),
            default_agent_profile=checked_profile(row.reference("default_agent_profile_id"), row.note),
        )
        for row in run.new_rows("workspace", ids_of(Workspace))
    ]
    run.store("workspace", workspaces)
    run.owner.workspaces.add(*workspaces)
    return workspaces


def import_repositories(run: Run) -> dict[str, Repository]:
    """Import the repositories, and return them by source id. Two rows for one folder share a repository."""
    workspaces = ids_of(Workspace)
    by_id = Repository.objects.in_bulk()
    for row in run.new_rows("repository", set(by_id)):
        workspace_id = row.reference("workspace_id")
        folder = Path(os.path.expanduser(row.text("local_path", 4000).strip()))  # noqa: PTH111 - this one never raises
        if workspace_id not in workspaces:
            row.note.left_out("its workspace is gone.")
        elif not folder.is_absolute():
            row.note.left_out("it has no folder on this machine. Add it under Settings → Workspaces.")
        else:
            by_id[row.id] = _repository(run, row, workspace_id, folder)
    return by_id


def _repository(run: Run, row: Row, workspace_id: str, folder: Path) -> Repository:
    branch = row.text("default_branch", 250)
    try:
        folder = git.find_root(str(folder))
        branch = branch or git.default_branch(folder)
    except Refusal:
        row.note.to_do(f"there is no usable git repository at {folder}. Its tasks cannot start until there is.")
    if same := Repository.objects.filter(workspace_id=workspace_id, local_path=str(folder)).first():
        row.note.left_out(f"the workspace has that folder already, as “{same}”, which its tasks now use.")
        run.remember("repository", row.id)
        return same
    url, removed = CREDENTIALS.subn(r"\1", row.text("remote_url", 2000))
    if removed:
        row.note.changed("the user name and password were removed from its address.")
    repository = Repository(
        id=row.id,
        workspace_id=workspace_id,
        name=row.text("name", MAX_NAME).strip() or folder.name[:MAX_NAME],
        local_path=str(folder),
        default_branch=branch,
        url=url,
        setup_script=row.text("setup_script"),
        copy_files=row.text("copy_files"),
    )
    run.store("repository", [repository])
    return repository
