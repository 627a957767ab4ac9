"""A task whose folder git has, and archiving beside deleting."""

from contextlib import suppress

import pytest

from kandev.checkouts import folders, removal
from kandev.errors import NotFound
from kandev.tasks import archiving, lifecycle, messaging, sweeping
from kandev.tasks.lifecycle import Event
from kandev.tasks.models import Task
from tests.tasks.turns import claim, prompts, run_turn


@pytest.fixture
def task(make_task, repository, cheap):
    task = make_task(agent_profile_id=cheap.pk, start_agent=True)
    folders.ensure_folder(task.checkout)
    run_turn(task)
    return task


@pytest.mark.parametrize(("event", "state"), [(Event.BEGIN_MERGE, "merging"), (Event.BEGIN_COMMIT, "committing")])
def test_a_task_that_a_crash_left_in_git_work_goes_on_once_the_folder_is_free(owner, task, event, state):
    with folders.lock(task):
        lifecycle.apply(task, event)
        messaging.send_message(owner, task, "More")
        sweeping.release_waiting()
        assert (claim(task), task.state) == (None, state)

    sweeping.release_waiting()

    assert (bool(claim(task)), prompts(task)) == (True, ["More"])


def test_with_nothing_to_send_it_is_idle_where_it_was(task, steps):
    lifecycle.apply(task, Event.BEGIN_MERGE)
    sweeping.release_waiting()
    task.refresh_from_db()
    assert (task.state, task.workflow_step) == ("idle", steps["Review"])


@pytest.mark.parametrize("act", [archiving.archive_task, archiving.unarchive_task, archiving.delete_task])
def test_a_task_that_was_deleted_after_it_was_read_is_not_found(task, act):
    archiving.delete_task(Task.objects.get(pk=task.pk))
    with pytest.raises(NotFound):
        act(task)


def test_a_delete_in_the_middle_of_archiving_is_no_crash(task, monkeypatch):
    free_archived, folder = removal.free_archived, folders.ensure_folder(task.checkout)

    def after_a_delete(checkout):
        archiving.delete_task(Task.objects.get(pk=task.pk))
        free_archived(checkout)

    monkeypatch.setattr(removal, "free_archived", after_a_delete)
    with suppress(NotFound):
        archiving.archive_task(task)
    assert (Task.objects.exists(), folder.exists()) == (False, False)
