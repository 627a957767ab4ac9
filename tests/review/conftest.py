from pathlib import Path

import pytest

from kandev.checkouts.folders import ensure_folder
from kandev.executors.paths import on_this_machine
from kandev.git.command import git
from kandev.git.commits import commit_all
from kandev.review.changes import changes_of
from kandev.tasks.create import create_task

AGENT = ("-c", "user.name=Agent", "-c", "user.email=agent@example.com")


def shown(task):
    return [file.path for file in changes_of(task.checkout).files]


class Folder(type(Path())):
    def put(self, files):
        for name, content in files.items():
            (self / name).parent.mkdir(parents=True, exist_ok=True)
            (self / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    def commit(self, files, message="Work"):
        return commit_all(on_this_machine(self.put(files)), message)

    def git(self, *arguments):
        return git(self, *arguments)

    def state(self):
        """Every byte and mode in it, and what is staged."""
        paths = (path for path in self.rglob("*") if ".git" not in path.relative_to(self).parts)
        files = {
            str(path.relative_to(self)): (
                path.lstat().st_mode,
                path.readlink() if path.is_symlink() else path.read_bytes(),
            )
            for path in paths
            if path.is_symlink() or path.is_file()
        }
        return files, self.git("ls-files", "--stage")


@pytest.fixture
def home(repository):
    """The user's own checkout."""
    home = Folder(repository.local_path)
    home.commit({"a.txt": "one\n", "b.txt": "one\n", "c.txt": "one\n", ".gitignore": ".env\nnode_modules/\nnotes/\n"})
    return home


@pytest.fixture
def begin(owner, workspace, home):
    """A task with its worktree."""

    def begin(title="Fix it", **fields):
        task = create_task(owner, workspace_id=workspace.pk, title=title, **fields)
        return task, Folder(ensure_folder(task.checkout).path)

    return begin
