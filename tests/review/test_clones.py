import base64
import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Event, Thread

import pytest

from kandev.checkouts.folders import ensure_folder
from kandev.errors import Forbidden, Invalid, Refusal
from kandev.executors.paths import on_this_machine
from kandev.git import addresses, command
from kandev.git.command import git
from kandev.git.commits import commit_all
from kandev.projects import repositories
from kandev.projects.models import Repository
from kandev.review import base_branch, merging, pushing
from kandev.tasks.create import create_task


@pytest.fixture(autouse=True)
def clones(settings, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    # Or a busy machine would make a remote count as slow.
    for name in ("QUICK_SECONDS", "START_SECONDS", "WAIT_SECONDS"):
        monkeypatch.setattr(f"kandev.git.fetching.{name}", 60)
    settings.DATA_DIR = tmp_path / "data"
    return settings.DATA_DIR / "repositories"


@pytest.fixture
def host(checkout):
    """Serves the checkout to whoever has the password, and never answers for /silent."""
    git(checkout, "update-server-info")
    over = Event()

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            if self.path.startswith("/silent"):
                over.wait()
            elif self.headers["Authorization"] == f"Basic {base64.b64encode(b'me:hunter2').decode()}":
                super().do_GET()
            else:
                self.send_response(401)
                self.send_header("WWW-Authenticate", 'Basic realm="git"')
                self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=checkout.parent)) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"127.0.0.1:{server.server_port}"
        over.set()
        server.shutdown()


def warning_for(task):
    return base_branch.base_of(task.checkout).refresh()


def commit(folder, name):
    Path(folder, name).write_text(name)
    commit_all(on_this_machine(folder), name)


@pytest.mark.parametrize(
    ("typed", "shown", "name"),
    [
        ("https://token@example.com/a/shop.git/", "https://example.com/a/shop.git/", "shop"),
        ("https://me:p@s/s@example.com/shop", "https://example.com/shop", "shop"),
        ("https://example.com:8443/@me/..", "https://example.com:8443/@me/..", "repository"),
        ("ssh://git:pw@example.com/shop", "ssh://git@example.com/shop", "shop"),
        ("git@example.com:shop.git", "git@example.com:shop.git", "shop"),
    ],
)
def test_an_address_is_shown_without_credentials(typed, shown, name):
    address = addresses.checked_address(f" {typed}\n")
    assert (addresses.without_credentials(address), addresses.project_name(address)) == (shown, name)


@pytest.mark.parametrize("typed", ["--help", "-x:y", "ext::true", "git://a/b", "ssh://-x/y", "file:///a\nb", "/a"])
def test_other_addresses_are_refused(typed):
    with pytest.raises(Invalid, match="cannot clone"):
        addresses.checked_address(typed)


def test_a_password_serves_for_the_clone_and_is_kept_nowhere(owner, workspace, host, clones):
    added = repositories.add(owner, workspace, url=f"http://me:hunter2@{host}/shop/.git")
    assert (added.name, added.url, added.default_branch) == ("shop", f"http://{host}/shop/.git", "main")
    assert not [path for path in clones.rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()]
    assert "cannot answer a prompt" in warning_for(create_task(owner, workspace_id=workspace.pk, title="Later"))
    with pytest.raises(Invalid, match="already"):
        repositories.add(owner, workspace, url=added.url)


def test_a_clone_that_fails_says_why_and_leaves_nothing(owner, workspace, host, clones, tmp_path, monkeypatch):
    def refusal(url, **fields):
        with pytest.raises(Refusal) as refused:
            repositories.add(owner, workspace, url=url, **fields)
        return refused.value.message

    git(tmp_path, "init", "--bare", "empty")
    assert "cannot answer a prompt" in refusal(f"http://{host}/shop/.git")
    assert "no commit yet" in refusal(f"file://{tmp_path}/empty")
    assert "does not appear to be a git repository" in refusal(f"file://{tmp_path}/gone")
    assert "has no branch “next”" in refusal(f"file://{tmp_path}/shop", default_branch="next")
    monkeypatch.setattr(command, "TIME_LIMIT", 0.3)
    assert "did not finish" in refusal(f"http://{host}/silent")
    assert (list(clones.iterdir()), Repository.objects.count()) == ([], 0)


@pytest.mark.parametrize("page", ["/start/", "/settings/workspaces/{}/repositories/"])
def test_the_forms_clone_and_never_repeat_a_password(client, owner, workspace, host, page):
    client.force_login(owner)
    refused = client.post(page.format(workspace.pk), {"local_path": f"http://me:hunter2@{host}/gone"}).text
    assert "could not be cloned" in refused
    assert "hunter2" not in refused
    client.post(page.format(workspace.pk), {"local_path": f"http://me:hunter2@{host}/shop/.git"})
    assert Repository.objects.get().is_clone


def test_a_clones_base_follows_its_remote_while_it_can(owner, workspace, checkout):
    root = Path(repositories.add(owner, workspace, url=checkout.as_uri()).local_path)
    commit(checkout, "before")
    task = create_task(owner, workspace_id=workspace.pk, title="Fresh")
    work = ensure_folder(task.checkout)
    assert (work / "before").exists()
    commit(checkout, "during")
    assert merging.update_from_base(task.checkout)
    assert (work / "during").exists()

    commit(root, "ours")
    assert warning_for(task) == ""
    commit(checkout, "theirs")
    assert "commits that the other lacks" in warning_for(task)
    shutil.rmtree(checkout)
    assert (ensure_folder(create_task(owner, workspace_id=workspace.pk, title="Offline").checkout) / "ours").exists()


def test_a_push_that_would_ask_for_a_password_fails_and_asks_nobody(begin, home, host, tmp_path, monkeypatch):
    task, work = begin()
    work.put({"a.txt": "two\n"})
    asker = tmp_path / "ask"
    asker.write_text(f"#!/bin/sh\ntouch {tmp_path}/asked\n")
    asker.chmod(0o755)
    home.git("config", "core.askPass", str(asker))
    for name in ("GIT_ASKPASS", "SSH_ASKPASS"):
        monkeypatch.setenv(name, str(asker))
    home.git("remote", "add", "origin", f"http://{host}/shop/.git")
    with pytest.raises(Refusal, match=r"(?s)credential helper.*terminal prompts disabled"):
        pushing.push(task.checkout)
    assert not (tmp_path / "asked").exists()

    home.git("remote", "set-url", "origin", f"http://me:outdated@{host}/shop/.git")
    with pytest.raises(Refusal, match="Authentication failed") as refused:
        pushing.push(task.checkout)
    assert "outdated" not in refused.value.message

    home.git("remote", "set-url", "origin", f"http://{host}/silent")
    monkeypatch.setattr("kandev.git.pushing.PUSH_SECONDS", 0.3)
    with pytest.raises(Refusal, match="git push did not finish"):
        pushing.push(task.checkout)
    task.refresh_from_db()
    assert (task.checkout.pushed_branch, work.git("show", "HEAD:a.txt")) == ("", "two")


def test_a_member_cannot_clone_set_a_script_or_list_folders(member, workspace, repository, checkout):
    for attempt in (
        partial(repositories.add, member, workspace, url=checkout.as_uri()),
        partial(repositories.add, member, workspace, local_path=str(checkout), setup_script="make"),
        partial(repositories.change, member, repository, copy_files=".env"),
        partial(repositories.suggest_folders, member, f"{checkout}/"),
    ):
        with pytest.raises(Forbidden):
            attempt()
