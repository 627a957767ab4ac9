import sqlite3
import tarfile
from contextlib import closing

import pytest

from kandev.core import backups
from kandev.errors import Invalid
from tests.harness import Client, Kandev

pytestmark = pytest.mark.slow

SQLITE = {"KANDEV_DATABASE_URL": ""}


def everything(api, workspace):
    tasks = api.tasks(workspace)
    return api.get("/agents"), api.get("/user/settings"), tasks, [api.messages(task) for task in tasks]


def test_a_backup_of_a_running_server_restores_whole_on_either_database(tmp_path):
    """With PostgreSQL under test, this goes from SQLite to it and back."""
    with Kandev(tmp_path / "old", **SQLITE).migrated() as old:
        api = old.client()
        profile = api.profile("Keyed", env_vars=[{"key": "DEMO_MODELS", "value": "from-the-secret", "secret": True}])
        workspace = api.workspace()
        task = api.run(workspace, profile, "@think Hm", "@say Grüße")
        api.post(f"/tasks/{task['id']}/archive")
        before = everything(api, workspace)
        assert old.run("backup", "../first.tar").returncode == 0
        assert "is in use" in old.run("restore", "../first.tar").stderr
    assert (tmp_path / "first.tar").stat().st_mode & 0o077 == 0

    middle, new = Kandev(tmp_path / "middle").migrated(), Kandev(tmp_path / "new", **SQLITE)
    assert middle.run("restore", "../first.tar").stderr == ""
    with middle:
        restored = Client(middle, api.token)
        assert everything(restored, workspace) == before
        assert restored.run(workspace, profile, "@say It launches, so its secret is readable")["state"] == "idle"
        assert middle.run("backup", "../second.tar").stderr == ""
    assert new.run("restore", "../second.tar").stderr == ""
    assert new.python("from kandev.tasks.models import Task; print(Task.objects.count())") == "2\n"


@pytest.mark.parametrize("content", [b"", b"Not a backup" * 100])
def test_a_file_that_is_no_backup_is_refused(tmp_path, content):
    (tmp_path / "file").write_bytes(content)
    assert "not a whole backup" in Kandev(tmp_path, **SQLITE).run("restore", "file").stderr


def test_an_update_is_backed_up_first_and_newer_data_is_refused(tmp_path):
    kandev = Kandev(tmp_path, **SQLITE).migrated()
    kandev.run("token")
    kandev.python("from django.core.management import call_command; call_command('migrate', 'review', 'zero')")
    assert "Updating the database" in kandev.run("token").stderr
    [backup] = (kandev.data / "backups").iterdir()
    with tarfile.open(backup) as tar:
        assert "secrets.key" in tar.getnames()

    with closing(sqlite3.connect(kandev.data / "kandev.sqlite3")) as database, database:
        database.execute(
            "INSERT INTO django_migrations (app, name, applied) VALUES ('board', '9999_future', '2030-01-01')"
        )
    assert "newer version of Kandev" in kandev.run("serve", "--port", "0", "--no-browser").stderr


def test_an_empty_folder_is_not_backed_up_and_another_installation_keeps_its_key(tmp_path):
    ours, theirs = Kandev(tmp_path / "ours", **SQLITE).migrated(), Kandev(tmp_path / "theirs", **SQLITE)
    assert "nothing to back up" in theirs.run("backup", "../empty.tar").stderr
    (theirs.data / "server.url").write_text("http://127.0.0.1:1")  # as if it were served from PostgreSQL
    key = (theirs.data / "secrets.key").read_text()
    ours.run("token")
    ours.run("backup", "../ours.tar")
    assert "key of another installation" in theirs.run("restore", "../ours.tar").stderr
    assert (theirs.data / "secrets.key").read_text() == key


def tar_with_link(tmp_path, name, kind, then=""):
    with closing(sqlite3.connect(tmp_path / "database")) as database:
        database.execute("CREATE TABLE django_migrations (id)")
    (tmp_path / "outside").write_text("key")
    link = tarfile.TarInfo(name)
    link.type, link.linkname = kind, str(tmp_path / "outside")
    with tarfile.open(tmp_path / "backup.tar", "w") as tar:
        tar.add(tmp_path / "database", backups.DATABASE)
        tar.add(tmp_path / "outside", "secrets.key")
        tar.addfile(link)
        if then:
            tar.addfile(tarfile.TarInfo(then))
    return tmp_path / "backup.tar"


@pytest.fixture
def no_tar_filters(monkeypatch):
    """As on Python 3.11.2."""
    for name in ("data_filter", "tar_filter"):
        monkeypatch.delattr(tarfile, name, raising=False)


@pytest.mark.usefixtures("no_tar_filters")
@pytest.mark.parametrize(
    "member",
    [
        ("archive/task/a", tarfile.LNKTYPE),
        ("session.key", tarfile.SYMTYPE),
        ("archive/task", tarfile.SYMTYPE),
        ("archive/task/pipe", tarfile.FIFOTYPE),
        ("archive/../../outside", tarfile.REGTYPE),
        ("archive/task/link", tarfile.SYMTYPE, "archive/task/link"),
        ("archive/task/link", tarfile.SYMTYPE, "archive/task/link/inside"),
    ],
)
def test_a_backup_that_reaches_out_of_its_folder_is_refused(tmp_path, member):
    with pytest.raises(Invalid, match="not a whole backup"):
        backups.unpack(tar_with_link(tmp_path, *member), tmp_path / "scratch")
    assert (tmp_path / "outside").read_text() == "key"


def test_a_kept_link_is_restored_also_into_the_folder_that_has_it(tmp_path, settings, no_tar_filters):
    backup = tar_with_link(tmp_path, "archive/task/python", tarfile.SYMTYPE)
    settings.DATA_DIR = tmp_path / "data"
    settings.DATA_DIR.mkdir()
    for scratch in ("first", "second"):
        backups.put_back_files(backups.unpack(backup, tmp_path / scratch).parent)
    assert (settings.DATA_DIR / "archive/task/python").readlink() == tmp_path / "outside"
