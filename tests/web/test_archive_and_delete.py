"""The dialogs say what archiving or deleting a task sets off, and hold to what they said."""

import json
from pathlib import Path

import pytest

from kandev.checkouts import folders
from kandev.preferences.services import update_settings
from kandev.projects.services import create_workspace
from kandev.tasks import archiving, flow
from kandev.tasks.create import create_task
from kandev.tasks.models import Task
from tests.markup import seen_in, words_of

HTMX = {"HX-Request": "true", "HX-Current-URL": "http://testserver/"}


@pytest.fixture
def blocker(client, owner, workspace):
    client.force_login(owner)
    update_settings(owner, confirm_task_archive=False)
    return create_task(owner, title="Schema", workspace_id=workspace.pk)


@pytest.fixture
def block(owner, blocker, make_profile):
    profile = make_profile()

    def block(title):
        task = create_task(owner, title=title, workspace_id=blocker.workspace_id, agent_profile_id=profile.pk)
        task.blockers.add(blocker)
        return flow.start_task(owner, task)

    return block


@pytest.mark.parametrize("verb", ["archive", "delete"])
def test_the_dialog_names_what_it_would_start_and_asks_again_when_that_changes(client, blocker, block, verb):
    def states():
        return set(Task.objects.exclude(pk=blocker.pk).values_list("state", flat=True))

    url = f"/tasks/{blocker.pk}/{verb}/"
    block("Forms")
    dialog = client.post(url, headers=HTMX) if verb == "archive" else client.get(url, headers=HTMX)
    assert "This starts the task that waits for it: Forms" in words_of(dialog)
    block("Lists")
    again = client.post(url, {"confirmed": "", "seen": seen_in(dialog)}, headers=HTMX)
    assert f"Nothing was {verb}d" in again.text and "Lists" in again.text
    assert states() == {"blocked"}
    client.post(url, {"confirmed": "", "seen": seen_in(again)}, headers=HTMX)
    assert states() == {"queued"}


@pytest.mark.parametrize("headers", [HTMX, {}], ids=["htmx", "no JavaScript"])
def test_delete_asks_again_when_there_is_more_to_lose(client, repository, blocker, headers):
    folders.ensure_folder(blocker.checkout)
    blocker.refresh_from_db()
    url = f"/tasks/{blocker.pk}/delete/"
    Path(blocker.checkout.path, "listed.txt").write_text("one")
    dialog = client.get(url, headers=headers)
    Path(blocker.checkout.path, "later.txt").write_text("two")
    again = client.post(url, {"force": "", "seen": seen_in(dialog)}, headers=headers)
    assert "Nothing was deleted" in again.text and "<code>later.txt</code>" in again.text
    assert Path(blocker.checkout.path, "later.txt").exists()
    client.post(url, {"force": "", "seen": seen_in(again)}, headers=headers)
    assert not Task.objects.exists()


@pytest.mark.parametrize(("finished", "said"), [(False, "It waits"), (True, "has started")])
def test_undo_says_whether_a_blocked_task_waits_or_has_started(client, owner, blocker, block, steps, finished, said):
    task = archiving.archive_task(block("Forms"))
    if finished:
        flow.move_task(owner, blocker, steps["Done"])
    answer = client.post(f"/tasks/{task.pk}/do/unarchive/", headers=HTMX)
    assert said in json.loads(answer["HX-Trigger"])["toast"]["value"]


def test_a_task_of_another_workspace_is_counted_but_not_named(client, owner, member, blocker, block):
    secret = block("Secret")
    elsewhere = create_workspace(owner, name="Elsewhere")
    Task.objects.filter(pk=secret.pk).update(workspace=elsewhere, workflow_step=elsewhere.workflows.get().start_step())
    blocker.workspace.members.add(member)
    client.force_login(member)
    text = words_of(client.get(f"/tasks/{blocker.pk}/delete/"))
    assert "A task in a workspace that you are not in" in text and "Secret" not in text
