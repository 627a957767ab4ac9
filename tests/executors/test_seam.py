"""A task's whole life, on a backend that wraps each command and keeps its files out of Kandev's reach."""

import shutil
import subprocess
import sys
from pathlib import Path, PurePosixPath

import psutil
import pytest

from kandev.executors.base import Backend
from kandev.executors.paths import ExecutorPath, on_this_machine
from kandev.git.command import git
from tests.executors import hidden
from tests.harness import Kandev, eventually, living

pytestmark = pytest.mark.slow

HOOK = '#!/bin/sh\necho "$IN_BACKEND" >> "$(git rev-parse --git-common-dir)/hook.log"\n'


@pytest.fixture
def hidden_api(tmp_path):
    if not shutil.which("unshare") or subprocess.run([*hidden.UNSHARE, "true"]).returncode:
        pytest.skip("This machine makes no user namespace.")
    (tmp_path / "storage").mkdir()
    (tmp_path / "data/worktrees").mkdir(parents=True)
    with Kandev(tmp_path, (sys.executable, hidden.__file__), STORAGE=str(tmp_path / "storage")).migrated() as kandev:
        yield kandev.client()
    assert list((tmp_path / "data/worktrees").iterdir()) == []


def test_a_task_lives_wholly_in_its_backend(hidden_api, tmp_path):
    api, storage = hidden_api, tmp_path / "storage"
    shop, profile = api.workspace(), api.profile("Builder", mode="auto")
    script = 'echo "$IN_BACKEND $(cat .env)" > set-up.txt; echo mine > notes.log; ln -sf /etc outside.log'
    root = Path(
        api.patch(f"/repositories/{shop['repository']['id']}", copy_files=".env", setup_script=script)["local_path"]
    )
    (root / ".git/info/exclude").write_text(".env\n*.log\n")
    (root / ".env").write_text("copied")
    (root / ".git/hooks/pre-commit").write_text(HOOK)
    (root / ".git/hooks/pre-commit").chmod(0o755)

    task = api.run(shop, profile, "@write agent.txt hello", "@read outside.log/passwd")
    url, work = f"/tasks/{task['id']}", storage / task["id"]
    assert (task["state"], Path(task["worktree_path"]).exists()) == ("idle", False)
    assert (work / "set-up.txt").read_text() == "yes copied\n"
    named = [call["data"]["locations"] for call in api.messages(task, "tool_call")[1:]]
    assert named == [["agent.txt"], [str(Path("/etc/passwd").resolve())]]
    assert [file["path"] for file in api.get(f"{url}/changes")["files"]] == ["agent.txt", "set-up.txt"]
    assert api.get(f"{url}/changes/patch?path=agent.txt")["lines"][1]["text"] == "hello"

    api.post(f"{url}/commit")
    assert (root / ".git/hook.log").read_text() == "yes\n"

    (work / "late.txt").write_bytes(b"one\r\n")
    assert (api.post(f"{url}/archive")["kept_reason"], work.exists()) == ("", False)
    api.post(f"{url}/unarchive")
    assert [(work / name).read_bytes() for name in ("late.txt", "notes.log")] == [b"one\r\n", b"mine\n"]
    assert (work / "outside.log").readlink() == Path("/etc")

    api.post(f"{url}/merge")
    assert git(root, "ls-files").split() == ["README.md", "agent.txt", "late.txt", "set-up.txt"]

    status, refusal = api.send("DELETE", f"/api/v1{url}")
    assert (status, refusal["files"]) == (409, ["notes.log", "outside.log"])
    api.call("DELETE", f"{url}?force=true")
    assert (list(storage.iterdir()), git(root, "branch", "--format=%(refname:short)")) == ([], "main")


def test_a_stop_ends_what_a_script_left_in_the_backend(hidden_api, tmp_path):
    api = hidden_api
    shop, profile = api.workspace(), api.profile("Builder", mode="auto")
    api.patch(f"/repositories/{shop['repository']['id']}", setup_script="setsid sleep 600 & echo $! > pid; wait")
    task = api.start(shop, profile, "@say hi")
    pid_file = tmp_path / "storage" / task["id"] / "pid"
    left = psutil.Process(int(eventually(lambda: pid_file.exists() and pid_file.read_text())))
    api.post(f"/tasks/{task['id']}/stop")
    eventually(lambda: not living([left]))


class Separate(Backend):
    """On this machine, but with the file operations that other backends inherit."""

    def command(self, wanted):
        return wanted


def test_files_cross_between_backends_with_their_names_modes_and_times(tmp_path):
    here, there, back = (tmp_path / name for name in ("here", "there", "back"))
    (here / "bin").mkdir(parents=True)
    (here / "bin/run “it”").write_bytes(b"\xff\0")
    (here / "bin/run “it”").chmod(0o750)
    remote = ExecutorPath(Separate(), PurePosixPath(there))

    on_this_machine(here).copy_files(["bin/run “it”"], remote)
    remote.copy_files(remote.walk(), on_this_machine(back))

    facts = [(path.read_bytes(), path.stat().st_mode, path.stat().st_mtime_ns) for path in tmp_path.glob("*/bin/*")]
    assert facts == [facts[0]] * 3
    with pytest.raises(FileNotFoundError):
        (remote / "gone").list_folder()


def test_a_copy_does_not_follow_a_link_out_of_its_target(tmp_path):
    for name in ("source/notes", "target", "elsewhere"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "source/notes/plan.md").write_text("x")
    (tmp_path / "target/notes").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(PermissionError):
        on_this_machine(tmp_path / "source").copy_files(["notes/plan.md"], on_this_machine(tmp_path / "target"))
    assert list((tmp_path / "elsewhere").iterdir()) == []
