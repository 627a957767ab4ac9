"""Kandev on a small file system that really is full."""

import errno
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from kandev.core import disk
from kandev.errors import DiskFull
from tests.harness import POSTGRES, Kandev, eventually

pytestmark = pytest.mark.slow

FULL = "The disk that holds Kandev's data is full"

TRUNCATE_LOG = "import sqlite3, sys; assert not sqlite3.connect(sys.argv[1]).execute(sys.argv[2]).fetchone()[0]"


class SmallDisk:
    """A tmpfs in a mount namespace of its own. `folder` leads into it from outside."""

    def __init__(self, mount_point, pid):
        self.folder = Path(f"/proc/{pid}/root{mount_point}")
        self.enter = [shutil.which("nsenter"), f"--target={pid}", "--user", "--mount", "--preserve-credentials"]

    def fill(self):
        with (self.folder / "filler").open("ab", buffering=0) as file, pytest.raises(OSError) as raised:
            while True:
                file.write(bytes(2**20))
        assert raised.value.errno == errno.ENOSPC

    def empty(self):
        (self.folder / "filler").unlink()

    @property
    def reserve(self):
        return (self.folder / "reserve").stat().st_size


@pytest.fixture
def small_disk(tmp_path):
    if not (shutil.which("unshare") and shutil.which("nsenter")):
        pytest.skip("needs unshare and nsenter")
    (mount_point := tmp_path / "data").mkdir()
    script = 'mount -t tmpfs -o size=40m none "$0" && echo mounted && exec cat'
    argv = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, mount_point]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("this machine allows no tmpfs in a user namespace")
        yield SmallDisk(mount_point, holder.pid)


def test_starts_are_refused_and_the_reserve_is_given_up_and_made_again(small_disk, settings):
    settings.DATA_DIR = small_disk.folder
    disk.refill_reserve()
    whole = small_disk.reserve
    disk.make_room()
    disk.require_space()
    assert small_disk.reserve == whole > 0

    for for_agents, left in [(True, whole // 2), (False, 0)]:
        for _ in range(disk.PIECES):
            small_disk.fill()
            disk.make_room(for_agents=for_agents)
        assert small_disk.reserve == left
    disk.refill_reserve()
    assert small_disk.reserve == 0
    with pytest.raises(DiskFull, match=FULL):
        disk.require_space()

    small_disk.empty()
    disk.refill_reserve()
    disk.require_space()
    assert small_disk.reserve == whole


def test_every_page_and_the_health_check_name_the_disk(small_disk, settings, client, owner, member, workspace):
    settings.DATA_DIR = small_disk.folder
    client.force_login(owner)
    assert (client.get("/health").status_code, "full-disk" in client.get("/").text) == (200, False)

    small_disk.fill()
    health = client.get("/health")
    assert (health.status_code, health.json()["status"]) == (503, "disk_full")
    for path in ("/", "/inbox/", "/settings/", "/admin/"):
        assert str(small_disk.folder) in client.get(path).text.partition('id="full-disk"')[2]
    client.force_login(member)
    page = client.get("/settings/").text
    assert "data is full" in page and str(small_disk.folder) not in page


@pytest.mark.skipif(bool(POSTGRES), reason="the database must be on the full disk")
def test_stop_archive_and_delete_work_on_a_full_disk(small_disk, tmp_path):
    with Kandev(tmp_path, [*small_disk.enter, sys.executable, "-m", "kandev"]) as server:
        api = server.client()
        workspace, profile = api.workspace(), api.profile("P", auto_approve=True)
        archived, deleted = (api.run(workspace, profile, "@write notes.txt mine") for _ in range(2))
        running = api.start(workspace, profile, "@say working", "@sleep 60")
        eventually(lambda: "working" in api.said(running))

        def fill():
            """SQLite's log is emptied first, or a write would fit into the room that earlier ones left."""
            database, pragma = server.data / "kandev.sqlite3", "PRAGMA wal_checkpoint(TRUNCATE)"
            subprocess.run([*small_disk.enter, sys.executable, "-c", TRUNCATE_LOG, database, pragma], check=True)
            small_disk.fill()

        fill()
        api.post(f"/tasks/{running['id']}/stop")
        assert api.wait(running)["state"] == "idle"
        fill()
        assert api.post(f"/tasks/{archived['id']}/archive")["archived"]
        fill()
        api.call("DELETE", f"/tasks/{deleted['id']}?force=true")
        assert len(list((small_disk.folder / "worktrees").iterdir())) == 1
        doctor = server.run("doctor")
        assert doctor.returncode == 1 and f"FAIL  {FULL}" in doctor.stdout

        (small_disk.folder / "reserve").unlink()
        fill()
        status, answer = api.send("PATCH", f"/api/v1/tasks/{running['id']}", {"title": "Renamed"})
        assert status == 503 and "The disk that holds Kandev's database is full" in answer["error"]

        small_disk.empty()
        api.post(f"/tasks/{archived['id']}/unarchive")
        assert [file["path"] for file in api.get(f"/tasks/{archived['id']}/changes")["files"]] == ["notes.txt"]
