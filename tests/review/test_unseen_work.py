"""A merge lands only the files that the person was shown."""

import re

import pytest

from kandev.accounts.credentials import issue_token
from kandev.errors import Conflict
from kandev.review import merging
from kandev.review.changes import changes_of
from kandev.tasks import archiving


def seen_in(page):
    return re.search(r'name="seen" value="(\w*)"', page.text)[1]


@pytest.mark.parametrize("when", ["before the dialog opens", "while it is open"])
def test_the_page_refuses_work_that_came_after_it_was_drawn(client, owner, begin, home, when):
    client.force_login(owner)
    task, work = begin()
    work.put({"a.txt": "read\n"})
    link = re.search(r'id="open-merge"\s+href="([^"]+)"', client.get(f"/tasks/{task.pk}/changes/").text)[1]
    if when == "before the dialog opens":
        work.put({"<late>.txt": "unread\n"})
    dialog = client.get(link)
    work.put({"<late>.txt": "unread\n"})
    before = home.git("rev-parse", "main", task.checkout.branch), work.state()

    def press(page):
        typed = {"message": "My words", "strategy": "squash", "seen": seen_in(page)}
        return client.post(f"/tasks/{task.pk}/merge/", typed)

    refused = press(dialog)
    assert (home.git("rev-parse", "main", task.checkout.branch), work.state()) == before
    for words in ("changed since you looked: &lt;late&gt;.txt. Nothing was merged", "My words", "2 files"):
        assert words in refused.text
    press(refused)
    assert (home / "<late>.txt").exists()


def test_the_api_checks_when_it_is_asked_to(client, owner, begin, home):
    def merge(**body):
        return client.post(f"{path}/merge", body, "application/json", headers=headers)

    def fingerprint():
        return client.get(f"{path}/changes", headers=headers).json()["fingerprint"]

    task, work = begin()
    path, headers = f"/api/v1/tasks/{task.pk}", {"Authorization": f"Bearer {issue_token(owner, 'Test')[1]}"}
    work.put({"a.txt": "read\n"})
    old = fingerprint()
    work.commit({"b.txt": "unread\n"})
    refused = merge(seen=old)
    assert (refused.status_code, refused.json()["code"], refused.json()["files"]) == (409, "changed", ["b.txt"])
    assert {merge(seen=odd).status_code for odd in ("", "--output=x", "HEAD", "f" * 40)} == {409}
    assert merge(seen=fingerprint()).status_code == 200
    work.put({"c.txt": "unchecked\n"})
    assert merge().status_code == 200
    assert [(home / name).read_text() for name in ("b.txt", "c.txt")] == ["unread\n", "unchecked\n"]


def test_what_a_commit_hook_adds_is_unseen_too(begin, home):
    task, work = begin()
    home.put({".git/hooks/pre-commit": "#!/bin/sh\necho hook > b.txt; git add b.txt\n"})
    (home / ".git/hooks/pre-commit").chmod(0o755)
    work.put({"a.txt": "read\n"})
    with pytest.raises(Conflict, match=r"since you looked: b\.txt"):
        merging.merge(task.checkout, seen=changes_of(task.checkout).fingerprint)
    assert (home / "a.txt").read_text() == "one\n"
    merging.merge(task.checkout, seen=changes_of(task.checkout).fingerprint)
    assert (home / "b.txt").read_text() == "hook\n"


def test_a_subtask_shows_what_of_a_finished_parent_would_land_with_it(begin, home):
    parent, work = begin()
    work.commit({"landed.txt": "1\n"})
    merging.merge(parent.checkout)
    work.commit({"later.txt": "2\n"})
    child, own = begin("Part", base_branch=parent.checkout.branch)
    own.put({"own.txt": "3\n"})
    assert [file.path for file in changes_of(child.checkout).files] == ["later.txt", "own.txt"]


def test_a_deleted_parents_commits_do_not_land_unseen(begin, home):
    parent, work = begin()
    work.commit({"abandoned.txt": "1\n"})
    child, own = begin("Part", base_branch=parent.checkout.branch)
    parent.subtasks.add(child)
    own.put({"own.txt": "2\n"})
    seen = changes_of(child.checkout).fingerprint
    archiving.delete_task(parent)
    with pytest.raises(Conflict, match="since you looked"):
        merging.merge(child.checkout, seen=seen)
    assert [file.path for file in changes_of(child.checkout).files] == ["abandoned.txt", "own.txt"]
