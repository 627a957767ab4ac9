import sys
from itertools import count

import psutil
import pytest
from filelock import FileLock

from kandev.checkouts.folders import ensure_folder, own_folder, repository_lock
from kandev.executors import base
from kandev.executors.ending import MARKER
from kandev.executors.paths import on_this_machine
from kandev.git.command import GitError
from kandev.git.completing import init_submodules, missing_filters
from kandev.git.copying import copy_ignored
from kandev.git.repository import create_repository
from kandev.git.worktrees import branch_name
from kandev.projects.repositories import change
from kandev.review import merging
from kandev.review.changes import changes_of
from kandev.runner.claims import Lost
from kandev.tasks.archiving import archive_task, unarchive_task
from kandev.tasks.create import create_task
from tests.harness import eventually, living


def test_listed_files_are_copied_also_after_a_restore_and_stay_out_of_commits(owner, repository, home, begin):
    home.put({".env": "A=1", "notes/é 1.md": "x", "notes/private.md": "x", "node_modules/a/b.js": "x"})
    home.put({".worktreeinclude": "\ufeffnode_modules/a/\r\n# why\r\n"})
    change(owner, repository, copy_files=".env, notes/*\r\n!notes/private.md")
    task, work = begin()
    assert {".env", "notes/é 1.md", "node_modules/a/b.js"} <= set(work.state()[0])
    assert not (work / "notes/private.md").exists()
    assert changes_of(task.checkout).files == []

    work.put({".env": "A=2"})
    unarchive_task(archive_task(task))
    assert ((work / ".env").read_text(), (work / "node_modules/a/b.js").read_text()) == ("A=2", "x")


def test_what_cannot_be_copied_safely_is_skipped_with_a_warning(home, begin, tmp_path):
    _, work = begin()
    (tmp_path / "outside").mkdir()
    (tmp_path / "key").write_text("secret")
    home.put({"notes/a.md": "x", "draft.txt": "x", ":odd": "x"})
    (home / ".env").symlink_to(tmp_path / "key")
    (work / "notes").symlink_to(tmp_path / "outside")
    before = work.state()
    foreign, blocked, exposed, unmatched = copy_ignored(
        on_this_machine(home), on_this_machine(work), ".env,notes/,draft.txt,:odd,../key,*.pem"
    )
    assert foreign.endswith("no link out of it: .env.")
    assert blocked.endswith("needs a folder: notes/a.md.")
    assert exposed.endswith("would be committed: :odd, draft.txt.")
    assert unmatched.endswith("matches ../key, *.pem.")
    assert (work.state(), list((tmp_path / "outside").iterdir())) == (before, [])


def test_a_plain_worktree_takes_two_git_commands(owner, workspace, home, monkeypatch):
    task = create_task(owner, workspace_id=workspace.pk, title="Plain")
    ran, run = [], base.run_process
    monkeypatch.setattr(base, "run_process", lambda argv, **more: ran.append(argv) or run(argv, **more))
    ensure_folder(task.checkout)
    assert [next(word for word in argv[3:] if word != "-c" and "=" not in word) for argv in ran] == [
        "for-each-ref",
        "worktree",
    ]


def test_submodules_are_fetched_and_one_that_cannot_be_is_named(home, begin, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    for name in ("gone", "lib"):
        create_repository(tmp_path / name, {"code.py": name})
        home.git("submodule", "add", str(tmp_path / name), f"vendor/{name}")
    home.commit({})
    (tmp_path / "gone").rename(tmp_path / "elsewhere")
    task, work = begin()
    assert (work / "vendor/lib/code.py").read_text() == "lib"
    [warning] = init_submodules(on_this_machine(work), lock=tmp_path / "lock")
    assert warning.startswith("The submodule vendor/gone could not be fetched")
    assert changes_of(task.checkout).files == []
    assert not archive_task(task).checkout.kept_reason
    unarchive_task(task)
    assert (work / "vendor/lib/code.py").read_text() == "lib"


def test_a_stop_in_a_submodules_fetch_leaves_nothing_in_the_next_starts_way(
    owner, workspace, home, tmp_path, monkeypatch
):
    def stop_once_it_fetches():
        if (tmp_path / "fetching").exists():
            raise Lost

    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    create_repository(tmp_path / "lib", {"code.py": "lib"})
    home.git("submodule", "add", (tmp_path / "lib").as_uri(), "lib")
    home.commit({})
    slow = tmp_path / "slow"
    slow.write_text(f"[uploadpack]\npackObjectsHook = touch {tmp_path}/fetching && sleep 5 &&\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(slow))
    task = create_task(owner, workspace_id=workspace.pk, title="Stopped")
    with pytest.raises(Lost):
        ensure_folder(task.checkout, stop_once_it_fetches)
    slow.write_text("")
    assert (ensure_folder(task.checkout) / "lib/code.py").read() == b"lib"


def test_a_stop_ends_the_wait_for_another_tasks_fetch(owner, workspace, home):
    def stop_at_the_second_look():
        if next(looks):
            raise Lost

    task, looks = create_task(owner, workspace_id=workspace.pk, title="Behind"), count()
    with FileLock(repository_lock(task.checkout)), pytest.raises(Lost):
        ensure_folder(task.checkout, stop_at_the_second_look)
    assert not own_folder(task.checkout).exists()


def test_a_missing_filter_warns_and_a_required_one_refuses(owner, workspace, home, begin, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", "/dev/null")
    home.commit({".gitattributes": "*.bin filter=lfs -text\n", "big.bin": "pointer"})
    assert "Git LFS" in missing_filters(on_this_machine(begin()[1]))[0]

    home.git("config", "filter.lfs.smudge", "no-such-git-lfs")
    home.git("config", "filter.lfs.required", "true")
    task = create_task(owner, workspace_id=workspace.pk, title="Refused")
    with pytest.raises(GitError, match="filter lfs failed"):
        ensure_folder(task.checkout)
    assert (own_folder(task.checkout).exists(), home.git("branch", "--list", "kandev/refused*")) == (False, "")


@pytest.mark.parametrize("remote", [False, True])
@pytest.mark.parametrize("base", ["master", "release/1.x"])
def test_start_diff_and_merge_on_any_default_branch(owner, repository, home, begin, tmp_path, base, remote):
    home.git("branch", "--move", base)
    if remote:
        home.git("clone", "--bare", ".", str(tmp_path / "remote.git"))
        home.git("remote", "add", "origin", str(tmp_path / "remote.git"))
        home.git("fetch", "origin")
        home.git("remote", "set-head", "origin", "--auto")
    assert change(owner, repository, default_branch="").default_branch == base
    task, work = begin()
    work.put({"new.txt": "x"})
    assert [one.path for one in changes_of(task.checkout).files] == ["new.txt"]
    merging.merge(task.checkout)
    assert home.git("show", f"{base}:new.txt") == "x"


def test_a_worktree_that_was_cut_off_is_made_again_and_its_git_ended(owner, workspace, home, tmp_path):
    task = create_task(owner, workspace_id=workspace.pk, title="Cut off")
    home.commit({".gitattributes": "b.txt filter=stuck\n"})
    home.git("config", "filter.stuck.smudge", f"touch {tmp_path}/stuck; sleep 600")
    add = (
        "from pathlib import Path; from kandev.git.worktrees import add_worktree;"
        "from kandev.executors.paths import on_this_machine;"
        f"add_worktree(Path('{home}'), on_this_machine('{own_folder(task.checkout)}'),"
        f" branch='{branch_name(task.title, task.pk)}',"
        f" base='main', lock=Path('{tmp_path}/lock'), env={{'{MARKER}': 'worktree-{task.pk}'}})"
    )
    server = psutil.Popen([sys.executable, "-c", add])
    eventually((tmp_path / "stuck").exists)
    left = server.children(recursive=True)
    server.kill()
    server.wait()
    home.git("config", "--unset", "filter.stuck.smudge")

    folder = ensure_folder(task.checkout)
    assert [name for name in folder.list_folder() if name.endswith(".txt")] == ["a.txt", "b.txt", "c.txt"]
    assert (changes_of(task.checkout).files, living(left)) == ([], [])


def test_files_are_still_copied_when_the_first_try_ended_before_that(owner, repository, home, begin, monkeypatch):
    change(owner, repository, copy_files=".env")
    home.put({".env": "A=1"})
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr("kandev.checkouts.folders.copy_ignored", lambda *_: sys.exit())
        begin()
    assert (ensure_folder(repository.workspace.tasks.get().checkout) / ".env").read() == b"A=1"


def test_the_same_title_twice_gives_two_branches_in_the_data_folder_and_keeps_the_title(begin, settings):
    (one, here), (other, there) = begin("修复 ../a.lock"), begin("修复 ../a.lock")
    assert [task.title for task in (one, other)] == ["修复 ../a.lock"] * 2
    assert (
        here.git("branch", "--show-current")
        == one.checkout.branch
        != other.checkout.branch
        == there.git("branch", "--show-current")
    )
    assert here.parent == there.parent == settings.DATA_DIR / "worktrees"
