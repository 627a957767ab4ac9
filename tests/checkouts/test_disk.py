import os
import threading

from kandev.executors import files
from kandev.tasks import archiving
from tests.harness import eventually, script
from tests.markup import post_forms
from tests.review.conftest import Folder


def test_the_page_lists_the_largest_first_without_waiting_and_frees_only_what_was_shown(
    begin, owner, client, monkeypatch
):
    (small, _), (large, work), (archived, old) = begin("Small"), begin("Large"), begin("Archived")
    work.put({"node_modules/big": os.urandom(300_000), "new.txt": "x"})
    old.put({".env": os.urandom(100_000)})
    archiving.archive_task(archived)
    slow_disk, size = threading.Event(), files.size
    monkeypatch.setattr(files, "size", lambda path: slow_disk.wait() and size(path))
    client.force_login(owner)
    try:
        assert "Measuring" in client.get("/settings/disk/").text
    finally:
        slow_disk.set()
    eventually(lambda: "Measuring" not in client.get("/settings/disk/").text)
    assert [row.task for row in client.get("/settings/disk/").context["rows"]] == [large, archived, small]

    url = f"/settings/disk/{large.pk}/free/"
    shown = client.get(url).text
    [form] = [form for form in post_forms(shown) if form.action == url]
    work.put({"web/node_modules/more": "x"})
    assert ("node_modules/" in shown, "Nothing was freed" in client.post(url, form.hidden).text) == (True, True)
    [form] = [form for form in post_forms(client.get(url).text) if form.action == url]
    assert (client.post(url, form.hidden).status_code, work.exists()) == (302, False)
    assert "comes back when the task goes on" in client.get(large.get_absolute_url()).text
    assert 'id="open-merge"' in client.get(f"/tasks/{large.pk}/changes/").text


def test_a_freed_task_goes_on_with_its_files_and_its_conversation(api):
    task = api.run(api.workspace(), api.profile("Freed", auto_approve=True), "@write new.txt kept")
    work, url = Folder(task["worktree_path"]), f"/tasks/{task['id']}"
    eventually(lambda: [row for row in api.get("/disk")["tasks"] if row["task_id"] == task["id"] and row["bytes"]])
    [before] = api.sessions(task)
    assert api.send("DELETE", f"/api/v1{url}/folder?seen=other")[0] == 409
    freed = api.call("DELETE", f"{url}/folder?seen={api.get(f'{url}/folder')['fingerprint']}")
    assert (freed["worktree_path"], work.exists()) == ("", False)
    assert [file["path"] for file in api.get(f"{url}/changes")["files"]] == ["new.txt"]
    api.post(f"{url}/messages", text=script("@say Back"))
    api.wait(task)
    assert (work / "new.txt").read_text().strip() == "kept"
    assert [one["id"] for one in api.sessions(task)] == [before["id"]]
