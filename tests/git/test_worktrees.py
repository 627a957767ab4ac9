import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from kandev.errors import Invalid
from kandev.executors.paths import on_this_machine
from kandev.git import command
from kandev.git.command import GitError, git
from kandev.git.repository import current_branch
from kandev.git.worktrees import add_worktree, branch_name


@pytest.fixture
def add(checkout, tmp_path):
    def add(name="task", base="main"):
        folder = tmp_path / "work trées" / name
        add_worktree(checkout, on_this_machine(folder), branch=f"kandev/{name}", base=base, lock=tmp_path / "lock")
        return folder

    return add


def commit(folder, name):
    (folder / name).write_text(name)
    git(folder, "add", name)
    git(folder, "-c", "user.name=Test", "-c", "user.email=test@localhost", "commit", "-m", name)


def hook(checkout, body):
    path = checkout / ".git" / "hooks" / "post-checkout"
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def state(checkout):
    folders = list(checkout.parent.glob("work trées/*"))
    return git(checkout, "worktree", "list", "--porcelain"), git(checkout, "for-each-ref"), folders


@pytest.mark.parametrize(
    ("title", "slug"),
    [("Fix the login!", "fix-the-login"), ("Café  déjà vu", "cafe-deja-vu"), ("修复", "task"), ("x" * 99, "x" * 40)],
)
def test_a_branch_is_named_after_its_task(title, slug):
    assert branch_name(title, "0123456789ab") == f"kandev/{slug}-0123456789ab"


@given(st.text())
@example("../a.lock")
@example("--force @{1} ~^:?*[\\")
def test_any_title_gives_a_legal_branch_of_its_own(title):
    name = branch_name(title, "0123456789ab")
    assert subprocess.run(["git", "check-ref-format", f"refs/heads/{name}"]).returncode == 0
    assert name != branch_name(title, "0123456789ac")


@pytest.mark.parametrize("base", ["master", "release/1.x"])
def test_a_worktree_starts_from_its_base_and_leaves_the_checkout_alone(checkout, add, base):
    git(checkout, "switch", "-c", base)
    commit(checkout, "on-base")
    git(checkout, "switch", "main")
    git(checkout, "tag", base)
    (checkout / "README.md").write_text("unsaved")

    folder = add(base=base)

    assert current_branch(folder) == "kandev/task"
    assert (folder / "on-base").exists()
    assert (folder / "README.md").read_text() == "# Shop\n"
    assert (current_branch(checkout), (checkout / "README.md").read_text()) == ("main", "unsaved")


def test_twenty_at_once(checkout, add):
    names = [f"task-{number}" for number in range(20)]
    with ThreadPoolExecutor(len(names)) as pool:
        folders = list(pool.map(add, names))
    assert [current_branch(folder) for folder in folders] == [f"kandev/{name}" for name in names]


def test_a_folder_deleted_by_hand_comes_back_with_its_commits(add):
    folder = add()
    commit(folder, "work")
    shutil.rmtree(folder)
    assert (add() / "work").exists()


def test_files_in_the_way_are_kept(add):
    folder = add()
    (folder / ".git").unlink()
    with pytest.raises(GitError, match="Move them away"):
        add()
    assert (folder / "README.md").exists()


def test_a_missing_base_leaves_nothing(checkout, add):
    before = state(checkout)
    with pytest.raises(Invalid, match="no branch “gone”"):
        add(base="gone")
    assert state(checkout) == before


def test_a_hook_that_hangs_leaves_nothing_and_a_retry_works(checkout, add, monkeypatch):
    monkeypatch.setattr(command, "TIME_LIMIT", 2)
    bad_hook, before = hook(checkout, "sleep 600"), state(checkout)
    with pytest.raises(GitError, match=r"did not finish.*hook"):
        add()
    assert state(checkout) == before
    bad_hook.unlink()
    assert current_branch(add()) == "kandev/task"


def test_a_failure_never_deletes_a_branch_with_work(checkout, add):
    folder = add()
    commit(folder, "work")
    shutil.rmtree(folder)
    (checkout / ".git/info").mkdir(exist_ok=True)
    (checkout / ".git/info/attributes").write_text("work filter=broken\n")
    git(checkout, "config", "filter.broken.smudge", "false")
    git(checkout, "config", "filter.broken.required", "true")
    with pytest.raises(GitError):
        add()
    assert git(checkout, "show", "kandev/task:work") == "work"
