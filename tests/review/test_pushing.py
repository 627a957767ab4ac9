import re
import shutil
from urllib.parse import parse_qs, urlsplit

import pytest

from kandev.accounts.credentials import issue_token
from kandev.errors import Conflict, Invalid
from kandev.executors.paths import on_this_machine
from kandev.git import forges
from kandev.git.command import git
from kandev.git.failures import Failure
from kandev.git.remotes import RemoteBranch
from kandev.review import pushing
from tests.review.remotes import add_remote, push_as_colleague, script


@pytest.fixture
def remote(home, tmp_path):
    return add_remote(home, tmp_path)


def failure_of(task, **arguments):
    with pytest.raises(Failure) as failed:
        pushing.push(task.checkout, **arguments)
    return failed.value


def on_a_forge(home, remote):
    """Give the remote a forge's address, which still leads to its folder."""
    home.git("remote", "set-url", "origin", "https://forge.invalid/shop/basket.git")
    home.git("config", f"url.{remote}.insteadOf", "https://forge.invalid/shop/basket.git")


def test_a_push_sends_the_branch_and_no_tag_and_gives_the_form(begin, home, tmp_path):
    task, work = begin()
    work.put({"a.txt": "two\n"})
    with pytest.raises(Conflict, match="no remote"):
        pushing.push(task.checkout)
    on_a_forge(home, remote := add_remote(home, tmp_path))
    home.git("-c", "user.name=A", "-c", "user.email=a@example.com", "tag", "-m", "Private", "private")
    address = urlsplit(pushing.push(task.checkout, "A & B", "Why #1"))
    assert (remote.git("show", f"{task.checkout.branch}:a.txt"), remote.git("tag")) == ("two", "")
    assert address.path == f"/shop/basket/compare/main...{task.checkout.branch}"
    assert parse_qs(address.query) == {"expand": ["1"], "title": ["A & B"], "body": ["Why #1"]}


def test_a_push_under_a_new_name_never_takes_over_a_branch_of_the_remote(begin, remote):
    task, work = begin()
    work.put({"a.txt": "two\n"})
    with pytest.raises(Invalid, match="has a branch “main” already"):
        pushing.push(task.checkout, branch="main", replace=remote.git("rev-parse", "main"))
    pushing.push(task.checkout, branch="better-name")
    work.put({"a.txt": "three\n"})
    pushing.push(task.checkout)
    assert [remote.git("show", f"{name}:a.txt") for name in ("main", "better-name")] == ["one", "three"]


def test_a_branch_that_is_behind_brings_the_remotes_commits_in(client, owner, begin, remote, make_profile):
    client.force_login(owner)
    task, work = begin(agent_profile_id=make_profile("Builder").pk)
    work.put({"a.txt": "two\n"})
    pushing.push(task.checkout, branch="fix")
    theirs = push_as_colleague(remote, "fix", {"b.txt": "theirs\n"})
    work.put({"c.txt": "two\n"})
    assert failure_of(task, replace=theirs).code == "behind_remote"

    url = f"/tasks/{task.pk}"
    seen = re.search(r'name="seen" value="(.*?)"', client.get(f"{url}/push/").text)[1]
    page = client.post(f"{url}/push/", {"title": "T", "branch": "fix", "seen": seen}).text
    assert ("Theirs (Colleague)" in page, f'action="{url}/pull/"' in page) == (True, True)
    assert ("credential" in page, 'name="replace"' in page) == (False, False)
    assert "Brought in 1 commit." in client.post(f"{url}/pull/", follow=True).text
    pushing.push(task.checkout)
    assert [remote.git("show", f"fix:{name}") for name in ("b.txt", "c.txt")] == ["theirs", "two"]

    push_as_colleague(remote, "fix", {"a.txt": "theirs\n"})
    head = work.commit({"a.txt": "ours\n"})
    headers = {"Authorization": f"Bearer {issue_token(owner, 'Test')[1]}"}
    refusal = client.post(f"/api/v1{url}/pull", headers=headers).json()
    assert (refusal["code"], refusal["files"], work.git("rev-parse", "HEAD")) == ("merge_conflict", ["a.txt"], head)
    assert "merge origin/fix into your branch" in refusal["fix"]


def test_a_rebased_branch_replaces_only_its_own_commits_and_only_those_that_were_shown(begin, remote):
    task, work = begin()
    work.put({"a.txt": "two\n"})
    pushing.push(task.checkout, "First try", branch="fix")

    def rewrite(message):
        work.git("reset", "--soft", "main")
        return work.commit({}, message)

    second = rewrite("Second try")
    refused = failure_of(task)
    assert (refused.code, [line[8:] for line in refused.commits]) == ("branch_rewritten", ["First try (Kandev)"])
    assert failure_of(task, replace=second).code == "branch_rewritten"
    pushing.push(task.checkout, replace=refused.remote_commit)
    assert remote.git("rev-parse", "fix") == second

    rewrite("Third try")
    shown = failure_of(task).remote_commit
    theirs = push_as_colleague(remote, "fix", {"b.txt": "theirs\n"})
    assert [failure_of(task, replace=commit).code for commit in (shown, theirs)] == ["behind_remote"] * 2
    pushing.pull(task.checkout)
    pushing.push(task.checkout)
    assert remote.git("show", "fix:b.txt") == "theirs"


def test_a_failed_push_names_its_cause_in_any_language(begin, home, remote, tmp_path, monkeypatch):
    monkeypatch.setenv("LANGUAGE", "de")
    task, work = begin()
    work.commit({"a.txt": "two\n"})
    script(home / ".git/hooks/pre-push", "echo 'Tests: Authentication failed'; exit 1")
    failure = failure_of(task)
    assert (failure.code, "Tests: Authentication failed" in failure.output) == ("hook_failed", True)

    script(home / ".git/hooks/pre-push", "true")
    for said, code in (("No ticket is named", "remote_rejected"), ("Protected branch update", "protected_branch")):
        script(remote / "hooks/pre-receive", f"echo {said}; exit 1")
        failure = failure_of(task)
        assert (failure.code, said in failure.output) == (code, True)

    shutil.rmtree(remote)
    assert failure_of(task).details["cause"] == "no_such_repository"
    home.git("remote", "set-url", "origin", "git@forge.invalid:shop/basket.git")
    home.git("config", "core.sshCommand", str(tmp_path / "ssh"))
    for said, cause in (
        ("Host key verification failed.", "unknown_host_key"),
        ("git@forge.invalid: Permission denied (publickey).", "sign_in_failed"),
        ("ERROR: Permission to shop/basket.git denied to me.", "no_permission"),
        ("ssh: connect to host forge.invalid port 22: Connection refused", "remote_unreachable"),
    ):
        script(tmp_path / "ssh", f"echo '{said}' >&2; exit 255")
        assert failure_of(task).details["cause"] == cause


@pytest.mark.parametrize("setting", ["remote.pushDefault", "branch.main.pushRemote", "branch.{}.pushRemote"])
def test_a_push_goes_where_the_users_own_would(begin, home, remote, tmp_path, setting):
    fork = add_remote(home, tmp_path, "fork")
    task, work = begin()
    home.git("config", setting.format(task.checkout.branch), "fork")
    work.put({"a.txt": "two\n"})
    pushing.push(task.checkout, branch="fix")
    assert ["refs/heads/fix" in one.git("for-each-ref") for one in (remote, fork)] == [False, True]


@pytest.mark.parametrize(
    ("url", "settings", "start"),
    [
        ("https://me:token@github.com/a/b.git", {}, "https://github.com/a/b/compare/main...x?"),
        ("ssh://git@gitlab.example.com:2222/a/c/b.git", {}, "https://gitlab.example.com/a/c/b/-/merge_requests/new?"),
        ("http://forge.lan:3000/a/b", {"remote.origin.pushurl": "git@forge.lan:a/b"}, "http://forge.lan:3000/a/b/"),
        ("git@work-alias:acme/shop.git", {}, "https://github.com/acme/shop/compare/main...x?"),
        ("lab:acme/shop", {}, "https://gitlab.example.com/acme/shop/-/merge_requests/new?"),
        ("git@forge.lan:a/b", {}, "https://forge.lan/a/b/compare/"),
        ("w:shop", {"url.git@work-alias:acme/.insteadOf": "w:"}, "https://github.com/acme/shop/compare/"),
        (
            "https://github.com/a/b",
            {"remote.origin.pushurl": "work-alias:me/b"},
            "https://github.com/a/b/compare/main...me:x?",
        ),
        ("/srv/git/b.git", {}, ""),
        ("file:///srv/git/b.git", {}, ""),
    ],
)
def test_the_form_of_each_forge(checkout, tmp_path, url, settings, start):
    hosts = {"work-alias": "ssh.github.com", "lab": "gitlab.example.com", "forge.lan": "192.0.2.1"}
    (tmp_path / "ssh_config").write_text("".join(f"Host {alias}\n HostName {host}\n" for alias, host in hosts.items()))
    folder = on_this_machine(checkout)
    for name, value in {
        "remote.origin.url": url,
        "core.sshCommand": f"ssh -F {tmp_path}/ssh_config",
        **settings,
    }.items():
        git(folder, "config", name, value)
    head, base = RemoteBranch("origin", "x"), RemoteBranch("origin", "main")
    address = forges.pull_request_form(folder, head=head, base=base, title="T", body="é" * 10_000)
    assert address.startswith(start) and len(address) < 8000 if start else address == ""


def test_a_subtasks_pull_request_names_a_base_that_the_remote_has(client, owner, begin, home, remote):
    client.force_login(owner)
    on_a_forge(home, remote)
    parent, work = begin()
    work.commit({"b.txt": "two\n"}, "The parent's")
    child, own = begin("Part", base_branch=parent.checkout.branch)
    own.put({"c.txt": "two\n"})
    notice = client.get(f"/tasks/{child.pk}/push/").text.partition('id="pull-request-base"')[2]
    assert ("goes into main" in notice, "The parent&#x27;s" in notice) == (True, True)
    assert "/compare/main...part?" in pushing.push(child.checkout, branch="part")

    pushing.push(parent.checkout, branch="whole")
    headers = {"Authorization": f"Bearer {issue_token(owner, 'Test')[1]}"}
    preview = client.get(f"/api/v1/tasks/{child.pk}/push", headers=headers).json()
    assert (preview["pull_request_base"], preview["other_commits"]) == ("whole", [])
    assert "/compare/whole...part?" in pushing.push(child.checkout)
    remote.git("branch", "-D", "whole")
    assert "/compare/main...part?" in pushing.push(child.checkout)
