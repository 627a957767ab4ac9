from kandev.tasks.create import create_task
from kandev.tasks.models import Task


def test_only_the_words_of_a_task_can_be_edited(admin, task):
    before = Task.objects.values().get()
    admin.open(task).save(title="Fix logout", state="running", profile_source="workspace", agent_profile="")
    assert Task.objects.values().get() == before | {"title": "Fix logout"}


def test_one_refusal_does_not_hold_up_the_other_tasks(admin, owner, task):
    bare = create_task(owner, workspace_id=task.workspace_id, title="No profile")

    page = admin.act("start", bare, task)

    assert "Started 1 task." in page.text and "Pick a profile" in page.text
    assert dict(Task.objects.values_list("title", "state")) == {"Fix login": "queued", "No profile": "idle"}


def test_stop_archive_and_unarchive(admin, task):
    admin.act("start", task)
    admin.act("stop", task)
    assert task.sessions.get().state == "stopped"
    admin.act("archive", task)
    assert Task.objects.get().archived
    admin.act("unarchive", task)
    assert not Task.objects.get().archived
