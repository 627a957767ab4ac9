"""What happens to a folder or a branch while something else is at work on it."""

import subprocess
from datetime import timedelta
from itertools import count

import pytest
from filelock import FileLock, Timeout

from kandev.checkouts import folders, removal
from kandev.checkouts.models import Checkout
from kandev.errors import Conflict
from kandev.executors.paths import on_this_machine
from kandev.executors.using import programs_in
from kandev.git import saving, worktrees
from kandev.review import merging
from kandev.tasks import archiving, freeing, git_work


@pytest.fixture
def merged(begin, monkeypatch):
    monkeypatch.setattr(freeing, "REST", timedelta())
    task, work = begin()
    work.put({"a.txt": "two\n"})
    return merging.merge(task.checkout), work


def before(monkeypatch, module, name, meanwhile):
    """Run `meanwhile` just before the next call of the function."""
    function = getattr(module, name)

    def once(*arguments, **options):
        monkeypatch.setattr(module, name, function)
        meanwhile()
        return function(*arguments, **options)

    monkeypatch.setattr(module, name, once)


@pytest.mark.parametrize("name", ["b.txt", "notes/new.md"])
def test_a_file_that_is_written_during_the_save_is_saved_too(begin, monkeypatch, name):
    task, work = begin()
    before(monkeypatch, saving, "layout_file", lambda: work.put({name: "by hand\n"}))
    freeing.free_task(task)
    assert not work.exists()
    assert (folders.ensure_folder(task.checkout) / name).read() == b"by hand\n"


def test_a_folder_that_keeps_changing_is_kept(begin, monkeypatch):
    (task, work), numbers, layout_file = begin(), count(), saving.layout_file
    monkeypatch.setattr(saving, "layout_file", lambda path: work.put({str(next(numbers)): ""}) and layout_file(path))
    with pytest.raises(Conflict, match="keeps writing"):
        freeing.free_task(task)
    assert (work.exists(), Checkout.objects.get(task=task).saved_work) == (True, "")


def test_a_sweep_leaves_a_folder_alone_while_another_process_has_it(merged):
    task, work = merged
    with folders.lock(task):
        (work / "a.txt").unlink()  # as in the middle of a restore
        freeing.sweep()
    assert Checkout.objects.get(task=task).kept_at is None


def test_kandevs_own_look_at_the_changes_does_not_count_as_use(begin):
    _, work = begin()
    options = {"cwd": work, "stdin": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen(["git", "cat-file", "--batch"], **options), subprocess.Popen(["cat"], **options):
        assert programs_in(on_this_machine(work)) == ["cat"]


def test_a_branch_that_comes_back_for_a_subtask_is_not_deleted_by_its_own_start(merged, home, monkeypatch):
    task, work = merged
    freeing.sweep()
    checkout = Checkout.objects.get(task=task)
    before(monkeypatch, worktrees, "holding", lambda: folders.bring_back_branch(checkout))
    folders.ensure_folder(task.checkout)
    assert work.git("branch", "--show-current") == checkout.branch


def test_a_branch_that_could_not_come_back_is_tried_again(merged, home):
    task, _ = merged
    freeing.sweep()
    checkout = Checkout.objects.get(task=task)
    away = home.rename(home.with_name("away"))
    folders.bring_back_branch(checkout)
    away.rename(home)
    folders.bring_back_branch(checkout)
    assert home.git("branch", "--list", checkout.branch)


def test_a_subtasks_merge_cannot_land_between_the_check_and_the_deletion_of_a_branch(merged, monkeypatch):
    task, _ = merged
    lock, held = folders.repository_lock(task.checkout), []

    def try_to_lock():
        with pytest.raises(Timeout):
            FileLock(lock).acquire(blocking=False)
        held.append(True)

    before(monkeypatch, removal, "unmerged_commits", try_to_lock)
    freeing.sweep()
    assert held


def test_a_branch_stays_for_a_task_of_another_workspace(begin, home):
    task, _ = begin()
    other, _ = begin(base_branch=task.checkout.branch)
    twin = other.checkout.repository
    twin.pk, twin.name, twin._state.adding = "twin", "Twin", True
    twin.workspace = type(twin.workspace).objects.create(name="Other")
    twin.save()
    Checkout.objects.filter(task=other).update(repository=twin)
    archiving.delete_task(task)
    assert home.git("branch", "--list", other.checkout.base_branch)


def test_a_database_from_before_the_folder_came_back_does_not_overwrite_later_work(begin):
    task, work = begin()
    work.put({"a.txt": "saved\n"})
    freeing.free_task(task)
    in_backup = Checkout.objects.filter(task=task).values().get()
    folders.ensure_folder(task.checkout)
    work.put({"a.txt": "later\n"})
    Checkout.objects.filter(task=task).update(**in_backup)
    assert (folders.ensure_folder(task.checkout) / "a.txt").read() == b"later\n"


def test_a_commit_that_loses_the_folder_to_freeing_says_so(begin, monkeypatch):
    task, work = begin()
    work.put({"a.txt": "two\n"})
    before(monkeypatch, git_work, "reserved", lambda: freeing.free_task(task))
    with pytest.raises(Conflict, match="freed just now"):
        merging.commit(task.checkout)
    assert merging.commit(task.checkout)
