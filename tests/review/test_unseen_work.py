"""Commit, Update, Merge and Push act only on what the person was shown."""

import re

import pytest

from kandev.accounts.credentials import issue_token
from kandev.errors import Conflict
from kandev.git.command import git
from kandev.review import merging, pushing
from kandev.review.changes import changes_of, work_of
from kandev.tasks import archiving


def seen_in(page):
    return re.search(r'name="seen" value="([\w-]*)"', page.text)[1]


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
        merging.merge(task.checkout, seen=work_of(task.checkout).version)
    assert (home / "a.txt").read_text() == "one\n"
    merging.merge(task.checkout, seen=work_of(task.checkout).version)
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
    seen = work_of(child.checkout).version
    with pytest.raises(Conflict, match=r"nowhere else: 0 uncommitted files and 1 commit\."):
        archiving.delete_task(parent)  # the subtask's branch has the commit, but may be deleted too
    archiving.delete_task(parent, force=True)
    with pytest.raises(Conflict, match="since you looked"):
        merging.merge(child.checkout, seen=seen)
    assert [file.path for file in changes_of(child.checkout).files] == ["abandoned.txt", "own.txt"]


@pytest.fixture
def remote(home, tmp_path):
    """The origin of the user's checkout, which has all of main so far."""
    home.git("init", "--bare", str(tmp_path / "remote"))
    home.git("remote", "add", "origin", str(tmp_path / "remote"))
    home.git("push", "origin", "main")
    return tmp_path / "remote"


def open_dialog(client, task, action):
    link = re.search(rf'id="open-{action}"\s+href="([^"]+)"', client.get(f"/tasks/{task.pk}/changes/").text)[1]
    return lambda: client.get(link)


@pytest.mark.parametrize("action", ["commit", "push"])
def test_a_file_made_after_the_page_loaded_is_not_committed_or_pushed(client, owner, begin, remote, action):
    client.force_login(owner)
    task, work = begin()
    work.put({"a.txt": "read\n"})
    dialog = open_dialog(client, task, action)
    work.put({"late.txt": "unread\n"})
    before = work.git("rev-parse", "HEAD"), work.state(), git(remote, "for-each-ref")

    def press(page):
        return client.post(f"/tasks/{task.pk}/{action}/", {"title": "T", "branch": "fix", "seen": seen_in(page)})

    refused = press(dialog())
    assert "changed since you looked: late.txt" in refused.text
    assert (work.git("rev-parse", "HEAD"), work.state(), git(remote, "for-each-ref")) == before
    press(refused)
    assert git(*((remote, "show", "fix:late.txt") if action == "push" else (work, "show", "HEAD:late.txt"))) == "unread"


def test_what_a_commit_hook_adds_is_not_pushed(begin, home, remote):
    task, work = begin()
    home.put({".git/hooks/pre-commit": "#!/bin/sh\necho hook > b.txt; git add b.txt\n"})
    (home / ".git/hooks/pre-commit").chmod(0o755)
    work.put({"a.txt": "read\n"})
    with pytest.raises(Conflict, match=r"b\.txt\. Nothing was pushed"):
        pushing.push(task.checkout, seen=work_of(task.checkout).version)
    assert git(remote, "branch", "--format=%(refname:short)") == "main"


def test_a_push_lists_the_unpushed_commits_of_the_base_and_publishes_no_other(client, owner, begin, home, remote):
    client.force_login(owner)
    home.commit({"first.txt": "1"}, "Private <first>")
    home.git("push", "origin", "main")
    home.commit({"second.txt": "2"}, "Private <second>")
    task, work = begin()
    work.commit({"a.txt": "read\n"}, "Its own")

    def press(page):
        return client.post(f"/tasks/{task.pk}/push/", {"title": "T", "branch": "fix", "seen": seen_in(page)})

    dialog = open_dialog(client, task, "push")()
    assert re.findall(r"<code>\w+ (.*?)</code>", dialog.text) == ["Private &lt;second&gt;"]
    home.git("push", "--force", "origin", "main~2:main")
    refused = press(dialog)
    assert "also publishes 2 commits of main" in refused.text
    assert git(remote, "branch", "--list", "fix") == ""
    press(refused)
    assert git(remote, "show", "fix:a.txt") == "read"


def test_the_api_gives_the_version_of_a_push(client, owner, begin, home, remote):
    home.commit({"b.txt": "private\n"}, "Private")
    task, work = begin()
    work.put({"a.txt": "read\n"})
    path, headers = f"/api/v1/tasks/{task.pk}", {"Authorization": f"Bearer {issue_token(owner, 'Test')[1]}"}

    def post(action, seen):
        return client.post(f"{path}/{action}", {"seen": seen}, "application/json", headers=headers).status_code

    changes, preview = (client.get(f"{path}/{what}", headers=headers).json() for what in ("changes", "push"))
    assert [line.split()[1] for line in preview["base_commits"]] == ["Private"]
    assert [post(action, "stale") for action in ("commit", "update", "push")] == [409] * 3
    assert [post("push", shown["fingerprint"]) for shown in (changes, preview)] == [409, 200]


def test_a_subtask_is_merged_and_updated_only_with_the_branch_that_its_page_named(client, owner, begin, home):
    client.force_login(owner)
    parent, work = begin()
    work.commit({"b.txt": "the parent's\n"})
    child, own = begin("Part", base_branch=parent.checkout.branch)
    own.put({"own.txt": "1\n"})
    dialog = open_dialog(client, child, "merge")()
    assert f"Merge into {parent.checkout.branch}" in dialog.text
    merging.merge(parent.checkout)

    def press(page, action="merge"):
        return client.post(f"/tasks/{child.pk}/{action}/", {"strategy": "squash", "seen": seen_in(page)})

    head = own.git("rev-parse", "HEAD")
    press(dialog, "update")
    refused = press(dialog)
    assert ("Merge into main" in refused.text, (home / "own.txt").exists()) == (True, False)
    assert own.git("rev-parse", "HEAD") == head
    changes_page = client.get(f"/tasks/{child.pk}/changes/")
    assert "Update from main" in changes_page.text
    press(changes_page, "update")
    assert own.git("merge-base", "HEAD", "main") == home.git("rev-parse", "main")
    press(open_dialog(client, child, "merge")())
    assert (home / "own.txt").exists()


def test_a_file_that_was_committed_and_removed_after_the_look_is_not_pushed(begin, remote):
    task, work = begin()
    work.put({"a.txt": "read\n"})
    seen = work_of(task.checkout).version
    work.commit({"late.txt": "unread\n"})
    work.git("rm", "late.txt")
    work.commit({})

    with pytest.raises(Conflict, match="its commits"):
        pushing.push(task.checkout, seen=seen)
    assert task.checkout.branch not in git(remote, "for-each-ref")
