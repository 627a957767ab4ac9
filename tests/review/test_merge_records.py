"""A merge and its record, when the database refuses a write or Kandev dies between the two."""

from contextlib import contextmanager

import pytest
from django.db import OperationalError, connection

from kandev.checkouts import folders
from kandev.checkouts.models import Checkout
from kandev.errors import Conflict
from kandev.git import command
from kandev.review import merging
from kandev.review.changes import work_of
from kandev.review.merge_records import MergeNotRecorded, recover_merges
from kandev.tasks.models import Task


@contextmanager
def refusing_writes(when):
    def execute(run, sql, *arguments):
        if sql.startswith(("UPDATE", "INSERT")) and when():
            raise OperationalError("database or disk is full")
        return run(sql, *arguments)

    with connection.execute_wrapper(execute):
        yield


@pytest.fixture
def ready(transactional_db, begin):
    task, work = begin()
    work.put({"new.txt": "x"})
    return task, work


def recorded():
    checkout = Checkout.objects.get()
    return checkout.merged_commit, checkout.merging_commit, checkout.task.workflow_step.name


def test_nothing_lands_if_the_intent_cannot_be_stored(ready, home):
    task, work = ready
    before = home.git("rev-parse", "main")
    with refusing_writes(lambda: work.git("rev-parse", "HEAD") != before), pytest.raises(OperationalError):
        merging.merge(task.checkout)
    assert home.git("rev-parse", "main") == before


def test_a_merge_that_landed_says_so_and_is_recorded_later(client, owner, ready, home):
    task, _ = ready
    client.force_login(owner)
    typed = {"strategy": "squash", "seen": work_of(task.checkout).version}
    with refusing_writes((home / "new.txt").exists):
        answer = client.post(f"/tasks/{task.pk}/merge/", typed, follow=True)
    landed = home.git("rev-parse", "main")
    assert f"Merged into main as {landed[:7]}, but" in answer.text
    assert recorded()[:2] == ("", landed)

    with folders.lock(task):  # as a merge that is still under way holds it
        recover_merges()
    assert recorded()[:2] == ("", landed)
    recover_merges()
    assert recorded() == (landed, "", "Done")


def test_merging_again_finishes_the_record_and_lands_nothing_twice(ready, home):
    task, _ = ready
    with refusing_writes((home / "new.txt").exists), pytest.raises(MergeNotRecorded):
        merging.merge(task.checkout)
    landed = home.git("rev-parse", "main")
    with pytest.raises(Conflict, match="nothing to merge"):
        merging.merge(task.checkout)
    assert (recorded(), home.git("rev-parse", "main")) == ((landed, "", "Done"), landed)


def test_a_late_record_leaves_a_task_that_works_again_where_it_is(ready, home):
    task, _ = ready
    with refusing_writes((home / "new.txt").exists), pytest.raises(MergeNotRecorded):
        merging.merge(task.checkout)
    Task.objects.update(state="running")
    recover_merges()
    assert recorded() == (home.git("rev-parse", "main"), "", task.workflow_step.name)


def test_an_intent_that_never_landed_is_forgotten(ready, monkeypatch):
    task, _ = ready
    before = recorded()

    def die(*_, **options):
        raise SystemExit

    monkeypatch.setattr("kandev.git.merging.advance", die)
    with pytest.raises(SystemExit):
        merging.merge(task.checkout)
    assert recorded() != before
    recover_merges()
    assert recorded() == before


def test_a_hook_that_hangs_after_the_branch_moved_does_not_hide_the_merge(ready, home, monkeypatch):
    task, _ = ready
    home.put({".git/hooks/post-merge": "#!/bin/sh\nrm .git/hooks/post-merge; sleep 600\n"})
    (home / ".git/hooks/post-merge").chmod(0o755)
    monkeypatch.setattr(command, "TIME_LIMIT", 2)
    merging.merge(task.checkout)
    assert recorded() == (home.git("rev-parse", "main"), "", "Done")
