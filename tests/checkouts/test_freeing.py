import subprocess
from datetime import timedelta

import pytest

from kandev.checkouts.folders import ensure_folder
from kandev.checkouts.losses import losses
from kandev.core.records import store
from kandev.preferences.services import update_settings
from kandev.review import merging
from kandev.review.changes import changes_of
from kandev.tasks import archiving, flow, freeing
from kandev.tasks.create import create_task
from kandev.tasks.placement import usual_base
from tests.review.conftest import Folder


@pytest.fixture(autouse=True)
def no_rest(monkeypatch):
    monkeypatch.setattr(freeing, "REST", timedelta())
    monkeypatch.setattr(freeing, "RETRY", timedelta())


@pytest.fixture
def merged(begin):
    def merged(name="a.txt", **fields):
        task, work = begin(**fields)
        work.put({name: "two\n"})
        return merging.merge(task.checkout), work

    return merged


def sweep(*tasks):
    archiving.sweep()
    for task in tasks:
        task.refresh_from_db()


def branches(home):
    return home.git("for-each-ref", "--format=%(refname:short)", "refs/heads/kandev").split()


def test_a_merged_task_is_freed_and_comes_back_when_it_is_moved_back(merged, home, owner, steps):
    task, work = merged()
    before = work.put({".env": "A=1"}).state(), work.git("rev-parse", "HEAD")
    work.put({"node_modules/big.js": "x"})
    sweep(task)
    assert (work.exists(), branches(home), task.checkout.left_out) == (False, [], ["node_modules"])
    assert (changes_of(task.checkout).files, losses(task).files, losses(task).commits) == ([], [".env"], [])
    flow.move_task(owner, task, steps["Review"])
    sweep(task)
    assert ((work.state(), work.git("rev-parse", "HEAD")), branches(home)) == (before, [task.checkout.branch])


def test_it_is_kept_while_turned_off_or_with_new_work_or_in_use(merged, owner):
    task, work = merged()
    update_settings(owner, free_merged_folders=False)
    sweep()
    update_settings(owner, free_merged_folders=True)
    assert work.exists()
    work.put({"later.txt": "x"})
    sweep(task)
    assert "not merged" in task.checkout.kept_reason
    (work / "later.txt").unlink()
    with subprocess.Popen(["cat"], cwd=work, stdin=subprocess.PIPE):
        sweep(task)
    assert "in use by cat" in task.checkout.kept_reason
    sweep(task)
    assert (work.exists(), task.checkout.kept_reason) == (False, "")


def test_the_branch_stays_for_a_subtask_and_comes_back_for_a_new_one(merged, begin, home, owner):
    parent, work = merged()
    child, _ = begin(base_branch=parent.checkout.branch)
    sweep()
    assert (work.exists(), parent.checkout.branch in branches(home)) == (False, True)
    archiving.delete_task(child)
    sweep()
    assert branches(home) == []
    child = create_task(owner, workspace_id=parent.workspace_id, title="Later")
    store(child.checkout, base_branch=usual_base(parent.checkout.repository, parent))  # as for a subtask
    Folder(ensure_folder(child.checkout).path).put({"b.txt": "two\n"})
    merging.merge(child.checkout)
    sweep(child)
    assert (branches(home), changes_of(child.checkout).files, bool(losses(child))) == ([], [], False)
    assert (ensure_folder(child.checkout) / "b.txt").read() == b"two\n"
