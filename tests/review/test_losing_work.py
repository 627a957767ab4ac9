import os
import shutil
from datetime import timedelta

import pytest
from django.utils import timezone

from kandev.checkouts.folders import ensure_folder
from kandev.checkouts.losses import losses
from kandev.core.records import update
from kandev.errors import Conflict
from kandev.review import merging
from kandev.review.changes import changes_of
from kandev.tasks import archiving
from kandev.tasks.models import Task


def leave_everything(work):
    work.commit({"unpushed.txt": "committed\n", ".gitattributes": "*.txt text=auto\n"})
    work.put({"a.txt": "staged\n"}).git("add", "a.txt")
    work.put(
        {
            "a.txt": "mixed\r\nends\n",
            "dir/é new.bin": b"\0\xff",
            os.fsdecode(b"caf\xe9\n"): "odd name",
            "run.sh": "#!/bin/sh\n",
        }
    )
    work.put({".env": "SECRET=1", "notes/ideas.md": "ignored, and work"})
    (work / "run.sh").chmod(0o755)
    (work / "link").symlink_to("nowhere")
    (work / "b.txt").unlink()


@pytest.mark.parametrize("branch_deleted", [False, True])
def test_archiving_frees_the_worktree_and_unarchiving_brings_every_byte_back(begin, home, branch_deleted):
    task, work = begin()
    leave_everything(work)
    before, changed = work.state(), [one.path for one in changes_of(task.checkout).files]
    work.put({"node_modules/big.js": "rebuildable"})
    for _ in range(2):
        task = archiving.archive_task(task)
    assert (work.exists(), task.checkout.path, task.checkout.kept_reason) == (False, "", "")
    assert [one.path for one in changes_of(task.checkout).files] == changed
    assert ".env" not in home.git("ls-tree", "-r", "--name-only", f"refs/kandev/saved/{task.pk}")
    if branch_deleted:
        home.git("branch", "-D", task.checkout.branch)
    home.git("gc", "--prune=now", "--quiet")
    assert archiving.unarchive_task(task).checkout.path == str(work)
    assert work.state() == before


def test_work_that_landed_on_an_archived_tasks_branch_is_not_undone(begin):
    parent, work = begin()
    work.commit({"long.txt": "1\n2\n3\n4\n5\n"})
    child, child_work = begin(base_branch=parent.checkout.branch)
    work.git("update-index", "--assume-unchanged", "a.txt")
    work.put({"long.txt": "one\n2\n3\n4\n5\n", "a.txt": "hidden\n"})
    archiving.archive_task(parent)
    child_work.put({"long.txt": "1\n2\n3\n4\nfive\n", "a.txt": "the child's\n"})
    merging.merge(child.checkout)
    parent.refresh_from_db()
    assert [one.path for one in changes_of(parent.checkout).files] == ["a.txt", "long.txt"]
    archiving.unarchive_task(parent)
    assert (work / "long.txt").read_text() == "one\n2\n3\n4\nfive\n"
    assert [(work / name).read_text() for name in ("a.txt", "kandev-saved/a.txt")] == ["the child's\n", "hidden\n"]


@pytest.mark.parametrize("command", [("init", "inner"), ("checkout", "--detach"), ("bisect", "start")])
def test_a_folder_whose_work_a_commit_cannot_hold_is_kept(begin, command):
    task, work = begin()
    work.git(*command)
    before = work.put({"inner/file": "x"}).state()
    assert "is kept" in archiving.archive_task(task).checkout.kept_reason
    archiving.unarchive_task(task)
    assert work.state() == before


def test_auto_archive_takes_only_what_has_rested_long_enough_and_saves_it(begin, steps):
    update(steps["In Progress"], auto_archive_after_hours=24)
    (old, work), (recent, _) = begin(), begin()
    before = work.put({"new.txt": "unsaved"}).state()
    for records in (Task.objects.filter(pk=old.pk), old.activity):
        records.update(created_at=timezone.now() - timedelta(hours=25))
    archiving.sweep()
    assert (list(Task.objects.on_board()), work.exists()) == ([recent], False)
    archiving.unarchive_task(old)
    assert work.state() == before


@pytest.mark.parametrize("archived", [False, True])
def test_deleting_lists_what_would_go_and_asks(begin, home, archived):
    task, work = begin()
    work.commit({"a.txt": "two\n"}, "Unmerged work")
    work.put({"new.txt": "x"})
    task = archiving.archive_task(task) if archived else task
    with pytest.raises(Conflict) as refusal:
        archiving.delete_task(task)
    assert refusal.value.details["files"] == ["new.txt"]
    assert [line.partition(" ")[2] for line in refusal.value.details["commits"]] == ["Unmerged work"]
    archiving.delete_task(task, force=True)
    assert (Task.objects.count(), work.exists(), home.git("for-each-ref", "--format=%(refname)")) == (
        0,
        False,
        "refs/heads/main",
    )


def test_a_merged_task_has_nothing_to_lose(begin):
    task, work = begin()
    work.commit({"a.txt": "two\n"})
    archiving.delete_task(merging.merge(task.checkout))
    assert not work.exists()


def test_a_subtask_leaves_without_touching_its_parent_and_a_parent_without_its_subtasks_base(begin, home):
    parent, work = begin()
    leave_everything(work)
    (first, _), (second, _) = (begin(base_branch=parent.checkout.branch) for _ in range(2))
    before = work.state(), work.git("rev-parse", "HEAD")
    archiving.delete_task(archiving.archive_task(first))
    assert (work.state(), work.git("rev-parse", "HEAD")) == before
    archiving.delete_task(parent, force=True)
    assert changes_of(second.checkout).files == []


@pytest.mark.parametrize("gone", ["worktree", "repository"])
def test_archive_and_delete_work_when_a_folder_has_gone(begin, home, gone):
    task, work = begin()
    work.put({"new.txt": "x"})
    shutil.rmtree(work) if gone == "worktree" else home.rename(home.with_name("moved"))
    for _ in range(2):
        task = archiving.archive_task(task)
    assert (task.archived, (work / "new.txt").exists()) == (True, gone == "repository")
    archiving.delete_task(task, force=True)
    assert (Task.objects.count(), work.exists()) == (0, False)


def test_a_worktree_is_fixed_once_its_moved_repository_is_pointed_at(begin, home, repository):
    task, work = begin()
    work.put({"new.txt": "x"})
    update(repository, local_path=str(home.rename(home.with_name("moved"))))
    task.refresh_from_db()
    ensure_folder(task.checkout)
    assert [one.path for one in changes_of(task.checkout).files] == ["new.txt"]


def test_conflicts_from_a_restore_cannot_be_merged(begin):
    parent, work = begin()
    child, child_work = begin(base_branch=parent.checkout.branch)
    work.put({"a.txt": "the parent's\n"})
    archiving.archive_task(parent)
    child_work.put({"a.txt": "the child's\n"})
    merging.merge(child.checkout)
    archiving.unarchive_task(parent)
    with pytest.raises(Conflict, match="unresolved conflicts"):
        merging.merge(parent.checkout)


@pytest.mark.parametrize("archived", [False, True])
def test_deleting_lists_ignored_files_that_are_nowhere_else(begin, home, archived):
    task, work = begin()
    home.put({".env": "same"})
    work.put({".env": "same", "notes/target/plan.md": "mine", "node_modules/a.js": "rebuildable"})
    assert losses(archiving.archive_task(task) if archived else task).files == ["notes/target/plan.md"]


@pytest.mark.parametrize("name", ["a.txt", "new.txt", "notes/plan.md"])
def test_the_version_of_the_losses_follows_their_contents(begin, name):
    task, work = begin()
    work.put({name: "first"})
    shown = losses(task)
    assert losses(task).version == shown.version
    work.put({name: "other"})
    assert (losses(task).files, losses(task).version == shown.version) == (shown.files, False)


def test_delete_anyway_destroys_only_the_contents_that_were_listed(begin):
    task, work = begin()
    work.put({"new.txt": "listed"})
    with pytest.raises(Conflict, match="nowhere else") as listed:
        archiving.delete_task(task)
    work.put({"new.txt": "written since"})
    with pytest.raises(Conflict, match="since you looked") as changed:
        archiving.delete_task(task, force=True, seen=listed.value.details["fingerprint"])
    assert (work / "new.txt").read_text() == "written since"
    archiving.delete_task(task, force=True, seen=changed.value.details["fingerprint"])
    assert not work.exists()
