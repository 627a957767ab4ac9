import re
import shutil
import threading

import pytest

from kandev.accounts.credentials import issue_token
from kandev.checkouts.folders import ensure_folder
from kandev.errors import Conflict
from kandev.git import fetching
from kandev.projects import repositories
from kandev.review import base_branch, merging
from kandev.tasks.create import create_task
from tests.review.conftest import Folder
from tests.review.remotes import add_remote, push_as_colleague, script


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """On a busy machine, a remote that is a folder could count as slow."""
    for name in ("QUICK_SECONDS", "START_SECONDS", "WAIT_SECONDS", "WARNING_SECONDS"):
        monkeypatch.setattr(fetching, name, 60)


@pytest.fixture
def remote(home, tmp_path):
    return add_remote(home, tmp_path)


@pytest.fixture
def start(begin, make_profile):
    """A started task with its worktree, and the warnings that it got."""
    profile = make_profile("Builder")

    def start(**fields):
        task, work = begin(agent_profile_id=profile.pk, start_agent=True, **fields)
        return task, work, " ".join(task.messages.filter(type="warning").values_list("text", flat=True))

    return start


@pytest.fixture
def api(client, owner):
    client.force_login(owner)
    headers = {"Authorization": f"Bearer {issue_token(owner, 'Test')[1]}"}

    def call(task, path, body=None):
        url = f"/api/v1/tasks/{task.pk}/{path}"
        if body is None:
            return client.get(url, headers=headers).json()
        return client.post(url, body, "application/json", headers=headers).json()

    return call


@pytest.fixture
def cloned(owner, workspace, remote, settings, tmp_path):
    """A task in a repository that was added by URL, its worktree, and Kandev's clone."""
    settings.DATA_DIR = tmp_path / "data"
    (settings.DATA_DIR / "locks").mkdir(parents=True)
    clone = repositories.add(owner, workspace, url=remote.as_uri())
    task = create_task(owner, workspace_id=workspace.pk, title="Fix it", repository_id=clone.pk)
    return task, Folder(ensure_folder(task.checkout).path), Folder(clone.local_path)


def press(client, page, action, **more):
    form = re.search(rf'(?s)action="([^"]*/base/{action}/)".*?</form>', page.text)
    return client.post(form[1], dict(re.findall(r'name="(\w+)" value="([^"]*)"', form[0])) | more)


def test_a_stale_base_is_named_and_moves_only_on_the_button(client, api, start, begin, home, tmp_path):
    name = "company"
    remote, before = add_remote(home, tmp_path, name), home.git("rev-parse", "main")
    theirs = push_as_colleague(remote, "main", {"b.txt": "theirs\n"})
    task, _, warnings = start()
    assert f"“main” is 1 commit behind {name}/main" in warnings
    assert api(task, "base")["behind"] == 1
    assert "Bring main up to date" in client.get(f"/tasks/{task.pk}/merge/").text
    assert f"/tasks/{task.pk}/base/" in client.get(f"/tasks/{task.pk}/changes/").text
    with pytest.raises(Conflict, match=r"Nothing was updated.*1 commit behind"):
        merging.update_from_base(begin()[0].checkout)

    page = client.get(f"/tasks/{task.pk}/base/")
    home.put({"b.txt": "mine\n", "c.txt": "mine\n"})
    assert "uncommitted changes to b.txt" in press(client, page, "update").text
    assert api(task, "base/update", {"seen": "stale"})["code"] == "changed"
    assert home.git("rev-parse", "main") == before
    home.put({"b.txt": "one\n"})
    assert f"main now has all of {name}/main" in press(client, page, "update").text
    assert (home.git("rev-parse", "main"), (home / "c.txt").read_text()) == (theirs, "mine\n")
    assert start()[2] == ""


def test_a_diverged_base_is_merged_only_when_asked_and_a_conflict_changes_nothing(client, api, begin, home, remote):
    task, _ = begin()
    ours = home.commit({"a.txt": "mine\n"})
    theirs = push_as_colleague(remote, "main", {"b.txt": "theirs\n"})
    assert api(task, "base/update", {})["code"] == "base_diverged"
    page = client.get(f"/tasks/{task.pk}/base/")
    assert "main and origin/main have diverged" in page.text
    press(client, page, "update")
    assert home.git("log", "-1", "--format=%P") == f"{ours} {theirs}"
    assert api(task, "base/push", {})["code"] == "not_a_clone"

    push_as_colleague(remote, "main", {"a.txt": "theirs\n"})
    before = home.state()
    refusal = api(task, "base/update", {"merge": True})
    assert (refusal["files"], bool(refusal["fix"]), home.state()) == (["a.txt"], True, before)


def test_a_base_follows_a_rewritten_remote_only_while_it_has_nothing_unpushed(client, api, begin, home, remote):
    first = home.git("rev-parse", "main")
    purged = home.commit({"b.txt": "secret\n"}, "Purged")
    home.git("push", "origin", "main")
    task, _ = begin()
    remote.git("update-ref", "refs/heads/main", first)
    theirs = push_as_colleague(remote, "main", {"a.txt": "theirs\n"})
    home.commit({"c.txt": "unpushed\n"})
    assert api(task, "base/update", {"reset": True})["code"] == "base_diverged"

    home.git("reset", "--soft", purged)
    page = client.get(f"/tasks/{task.pk}/base/")
    assert "Purged (Kandev)" in page.text
    press(client, page, "update")
    assert (home.git("rev-parse", "main"), home.git("status", "--porcelain")) == (theirs, "M  c.txt")


@pytest.fixture
def slow(home, remote, tmp_path):
    """The remote answers once there is a file named `go`."""
    waiting = f"echo >> {tmp_path}/asked; until [ -e {tmp_path}/go ]; do sleep 0.05; done; rm {tmp_path}/go"
    script(tmp_path / "slow", f'{waiting}; exec git upload-pack "$@"')
    home.git("config", "remote.origin.uploadpack", str(tmp_path / "slow"))


@pytest.mark.django_db(transaction=True)
def test_a_start_in_your_own_repository_goes_on_and_is_warned_later(start, remote, slow, tmp_path, monkeypatch):
    monkeypatch.setattr(fetching, "WARNING_SECONDS", 0)
    push_as_colleague(remote, "main", {"b.txt": "theirs\n"})
    task, _, at_start = start()
    [waiting] = [thread for thread in threading.enumerate() if thread.name == "base-warning"]
    (tmp_path / "go").touch()
    waiting.join()
    assert (at_start, "1 commit behind" in task.messages.get(type="warning").text) == ("", True)


def test_starts_share_a_slow_fetch_and_do_not_wait_for_it_again(start, home, slow, tmp_path, monkeypatch):
    for name in ("START_SECONDS", "WAIT_SECONDS"):
        monkeypatch.setattr(fetching, name, 0.05)
    home.git("branch", "--move", "main", "other")  # so that tasks start from the remote's branch

    def answer(task):
        (tmp_path / "go").touch()
        base_branch.base_of(task.checkout).fetch().wait(60)

    (task, _, first), (_, _, second) = start(), start()
    answer(task)
    assert ["has not answered yet" in warnings for warnings in (first, second)] == [True, True]
    assert (tmp_path / "asked").read_text() == "\n"

    monkeypatch.setattr(fetching.Fetch, "wait", lambda *_: pytest.fail("It waited for a remote known to be slow."))
    try:
        assert "has not answered yet" in start()[2]
    finally:
        (tmp_path / "go").touch()


def test_a_remote_that_cannot_be_fetched_is_named_and_one_without_the_branch_is_not(start, begin, home, remote):
    home.git("branch", "--no-track", "local")
    assert start(base_branch="local")[2] == ""
    task, _ = begin()
    assert not merging.update_from_base(task.checkout)
    shutil.rmtree(remote)
    assert "could not be fetched. The remote has no such repository" in start()[2]
    with pytest.raises(Conflict, match="could not be fetched"):
        merging.update_from_base(task.checkout)


def test_a_merge_in_a_clone_says_so_and_can_be_published(client, api, cloned, remote):
    task, work, clone = cloned
    work.put({"a.txt": "two\n"})
    dialog = client.get(f"/tasks/{task.pk}/merge/").text
    assert "Merging changes only Kandev's clone" in dialog
    fields = {"strategy": "squash", "seen": re.findall(r'name="seen" value="(.*?)"', dialog)[-1]}
    assert "Only Kandev&#x27;s clone has changed" in client.post(f"/tasks/{task.pk}/merge/", fields, follow=True).text
    assert [line[8:] for line in api(task, "base")["unpublished"]] == ["Fix it (Kandev)"]

    script(remote / "hooks/update", '[ "$1" != refs/heads/main ] || { echo protected branch; exit 1; }')
    refused = press(client, client.get(f"/tasks/{task.pk}/base/"), "push")
    assert "origin/main is a protected branch" in refused.text
    press(client, refused, "push", branch="for-review")
    assert remote.git("show", "for-review:a.txt") == "two"

    (remote / "hooks/update").unlink()
    base_branch.base_of(task.checkout).fetch().wait(60)
    push_as_colleague(remote, "main", {"b.txt": "theirs\n"})
    assert api(task, "base/push", {})["code"] == "behind_remote"
    assert api(task, "update", {})["code"] == "base_diverged"
    assert api(task, "base/update", {"merge": True})["behind"] == 0
    assert api(task, "base/push", {}) == {"pull_request_url": None}
    assert remote.git("rev-parse", "main") == clone.git("rev-parse", "main")
    work.put({"a.txt": "three\n"})
    merged = api(task, "merge", {})
    assert (merged["branch"], "Only Kandev's clone has changed" in merged["note"]) == (task.checkout.branch, True)


def test_commits_that_a_forced_push_took_off_the_remote_are_not_published_again(api, cloned, remote):
    task, _, clone = cloned
    first = clone.git("rev-parse", "main")
    push_as_colleague(remote, "main", {"b.txt": "secret\n"})
    api(task, "base/update", {})
    remote.git("update-ref", "refs/heads/main", first)
    assert api(task, "base")["unpublished"] == []
    assert (api(task, "base/push", {}).get("code"), remote.git("rev-parse", "main")) == ("base_diverged", first)


def test_a_start_does_not_warn_of_a_fetch_that_another_task_began_after_its_own(start, remote, monkeypatch):
    monkeypatch.setattr(fetching, "latest_fetch", lambda *_: fetching.Fetch(last_took=0))
    assert start()[2] == ""
