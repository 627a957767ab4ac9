"""An agent's link to a file opens its diff or the file, and never one that may be secret."""

import re
from html import unescape

import pytest
from django.utils.html import strip_tags

from kandev.accounts.credentials import issue_token
from kandev.checkouts.folders import ensure_folder
from kandev.core import records
from kandev.review import linked_files
from kandev.sessions.models import Message
from kandev.tasks.archiving import archive_task
from kandev.tasks.create import create_task


@pytest.fixture
def follow(client, owner):
    """Has the agent write a link, and follows it from the conversation."""
    client.force_login(owner)

    def follow(task, target):
        message = Message.objects.create(task=task, type="agent", text=f"[it](<{target}>)", sequence=1, revision=1)
        (href,) = re.findall('<a href="([^"]*)">it<', client.get(f"/tasks/{task.pk}/messages/").text)
        message.delete()
        response = client.get(unescape(href), follow=True)
        assert response.status_code == 200
        return response

    return follow


def test_a_changed_file_opens_its_diff_also_once_archived(begin, follow):
    task, folder = begin()
    folder.put({"src/new ü.py": "x = 1\n"})
    for archived in (False, True):
        if archived:
            archive_task(task)
        for target in ("./src/new ü.py:1:3", f"file://{folder}/src/new%20%C3%BC.py#L1-L2"):
            response = follow(task, target)
            address, anchor = response.redirect_chain[-1][0].split("#")
            assert address.startswith(f"/tasks/{task.pk}/changes/")
            assert f'id="{anchor}"' in response.text


def test_a_line_that_the_diff_leaves_out_is_shown_in_the_file(home, begin, follow):
    home.commit({"long.py": "a\n" * 30})
    task, folder = begin()
    folder.put({"long.py": "a\n" * 30 + "b\n"})
    assert "/changes/?q=long.py&line=31#" in follow(task, "long.py:31").redirect_chain[-1][0]
    response = follow(task, "long.py:2")
    assert response.redirect_chain[-1][0].endswith("#L2")
    assert f"/tasks/{task.pk}/changes/?q=long.py" in response.text


def test_another_file_is_shown_at_its_line_and_cut_short(home, begin, follow, monkeypatch):
    home.commit({"old.py": "import a\n# <b>\nthe end\n", "pic.png": b"\0\1"})
    task, folder = begin()
    monkeypatch.setattr(linked_files, "SHOWN_BYTES", 15)
    response = follow(task, f"{folder}/old.py:2")
    assert response.redirect_chain[-1][0].endswith("#L2")
    assert '<span id="L2"><span class="t-c1"># &lt;b&gt;</span></span></pre>' in response.text
    assert "only its beginning" in response.text
    assert "not a text file" in follow(task, "pic.png").text


def test_nothing_secret_or_outside_is_served(home, repository, begin, follow, tmp_path):
    home.put({".env": "SECRET"})
    records.update(repository, copy_files=".env")
    task, folder = begin()
    (tmp_path / "outside").write_text("SECRET")
    folder.put(
        {".gitignore": "notes/\nlinks/\n", "notes/key": "SECRET", "links/.keep": ""}
    )  # .env is no longer ignored
    for name, target in {"out": tmp_path / "outside", "up": tmp_path, "env": "../.env"}.items():
        (folder / "links" / name).symlink_to(target)
    outside = (tmp_path / "outside", home / ".env", "../" * 20 + f"{tmp_path}/outside")
    for target in (".env", "notes/key", "notes/*", "links/out", "links/up/outside", "links/env", ".git", *outside):
        text = strip_tags(follow(task, target).text)
        assert "cannot show this file" in text, target
        assert "SECRET" not in text
    for target in ("missing.py", ".", "a\\\\%00", "x" * 300, "x" * 5000):
        assert "cannot show this file" in follow(task, target).text


def test_the_api_reads_a_plain_folder_without_its_hidden_files(client, owner, workspace):
    task = create_task(owner, workspace_id=workspace.pk, title="Notes")
    folder = ensure_folder(task.checkout)
    (folder / "a.md").write(b"Hello")
    (folder / ".env").write(b"SECRET")
    headers = {"Authorization": f"Bearer {issue_token(owner, 'Tests')[1]}"}
    found, hidden = (
        client.get(f"/api/v1/tasks/{task.pk}/file", {"link": link}, headers=headers) for link in ("a.md:3", ".env")
    )
    assert found.json() == {"path": "a.md", "line": 3, "text": "Hello", "cut": False}
    assert hidden.status_code == 404
