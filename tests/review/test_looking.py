"""Looking at a task's changes writes nothing to the repository, and repeats no work."""

import os
import random
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from kandev.checkouts.folders import own_folder
from kandev.errors import Conflict
from kandev.git import snapshots
from kandev.git.command import try_git
from kandev.git.diffs import Differ
from kandev.git.patches import read_lines
from kandev.review import changes, merging
from kandev.review.changes import changes_of, git_folder, work_of
from kandev.review.comments import add_comment
from kandev.review.merge_preview import preview_merge
from kandev.tasks.archiving import archive_task
from tests.api.conftest import InProcess
from tests.review.conftest import Folder, shown


def cache_of(task):
    return Folder(snapshots.cache_folder(own_folder(task.checkout)).path)


def texts(task):
    return [read_lines(git_folder(task.checkout), file.new_blob)[0] for file in changes_of(task.checkout).files]


def test_no_page_or_call_writes_to_the_repository(begin, home, client, owner):
    task, work = begin()
    work.commit({"a.txt": "ours\n"})
    work.put({"new.txt": "new\n", "b.txt": "<<<<<<< ours\n"})
    home.commit({"c.txt": "theirs\n"})
    client.force_login(owner)
    api = InProcess(owner)

    def files():
        return {path: path.read_bytes() for path in (home / ".git").rglob("*") if path.is_file()}

    before = files()
    for page in ("changes/", "changes/summary/", "changes/merge-preview/", "commit/", "merge/", "push/"):
        assert client.get(f"/tasks/{task.pk}/{page}").status_code == 200
    for call in ("changes", "changes/patch?path=new.txt", "outlook"):
        assert api.get(f"/tasks/{task.pk}/{call}")
    assert add_comment(owner, task, "Why?", path="new.txt", line=1).quote == "new"
    assert try_git(git_folder(task.checkout), "update-ref", "refs/heads/other", "HEAD").code
    assert files() == before

    archive_task(task)
    assert not cache_of(task).exists()
    before = files()
    assert "new.txt" in client.get(f"/tasks/{task.pk}/changes/").text
    assert files() == before


def test_only_files_that_changed_are_read_again(begin, home, tmp_path):
    log = tmp_path / "read"
    home.git("config", "filter.log.clean", f"echo %f >> '{log}'; cat")
    home.commit({".gitattributes": "*.txt filter=log\n"})
    task, work = begin()

    def read_for(files, age):
        for name in files:
            os.utime(work.put(files) / name, (age, age))  # git cannot trust the time of a file written this second
        log.write_text("")
        changes_of(task.checkout)
        return set(log.read_text().split())

    everything = {"a.txt": "two\n", "b.txt": "one\n", "c.txt": "one\n", "new.txt": "new\n", "other.txt": "new\n"}
    for name in work.put(everything).glob("*.txt"):
        os.utime(name, (1, 1))
    assert read_for({}, 0) >= {"a.txt", "new.txt", "other.txt"}
    assert read_for({}, 0) == set()
    assert read_for({"other.txt": "wen\n"}, 2) == {"other.txt"}
    assert read_for({"third.txt": "new\n"}, 3) == {"third.txt"}
    assert texts(task) == ["two", "new", "wen", "new"]


def test_each_look_follows_ignore_rules_attributes_and_the_index(begin, home):
    task, work = begin()
    work.put({"env/lib.py": "x\n", "notes/forced.txt": "x\n", "dos.md": b"x\r\n"})
    assert shown(task) == ["dos.md", "env/lib.py"]
    work.put({"env/.gitignore": "*\n"}).git("add", "--force", "notes/forced.txt")
    assert shown(task) == ["dos.md", "notes/forced.txt"]
    (work / "notes/forced.txt").unlink()
    assert shown(task) == ["dos.md"]
    work.put({"notes/forced.txt": "back\n", ".gitattributes": "*.md text\n"})
    assert shown(task) == [".gitattributes", "dos.md", "notes/forced.txt"]
    merging.commit(task.checkout, seen=work_of(task.checkout).version)


def test_a_setting_that_converts_files_costs_at_most_one_refusal(begin, home):
    task, work = begin()
    os.utime(work.put({"dos.md": b"x\r\n"}) / "dos.md", (1, 1))
    seen = work_of(task.checkout).version
    home.git("config", "core.autocrlf", "input")
    with pytest.raises(Conflict, match=r"dos\.md"):
        merging.commit(task.checkout, seen=seen)
    merging.commit(task.checkout, seen=work_of(task.checkout).version)


def test_a_file_that_keeps_changing_leaves_no_pile_of_copies(begin, home, client, owner, monkeypatch):
    monkeypatch.setattr(snapshots, "SPARE_BYTES", 50_000)
    task, work = begin()
    client.force_login(owner)
    work.put({"log.txt": random.Random(0).randbytes(100_000).hex()})
    page = client.get(f"/tasks/{task.pk}/changes/").text
    for seed in (1, 2, 3):
        work.put({"log.txt": f"version {seed}\n" + random.Random(seed).randbytes(100_000).hex()})
        changes_of(task.checkout)
    assert sum(path.stat().st_size for path in cache_of(task).rglob("*") if path.is_file()) < 200_000
    address, key = (page.split(f'data-{name}="')[1].split('"')[0] for name in ("lines", "key"))
    assert "version 3" in client.get(f"{address}&file={key}").text


@pytest.mark.parametrize("damage", ["gc", "crash"])
def test_the_cache_recovers(begin, home, damage):
    task, work = begin()
    os.utime(work.put({"new.txt": "new\n"}) / "new.txt", (1, 1))
    work.git("hash-object", "-w", "new.txt")  # as after “git add” and “git reset”, so the cache needs no copy
    assert texts(task) == ["new"]
    if damage == "gc":
        home.git("gc", "--quiet", "--prune=now")
    else:
        cache_of(task).put({"index": "DIRC", "index.lock": "", "untracked.lock": "", "comparison.json": '{"key'})
    assert texts(task) == ["new"]


def test_looks_at_the_same_time_take_turns(begin, monkeypatch):
    task, work = begin()
    work.put({"new.txt": "new\n"})
    described, read, events = work_of(task.checkout).proposal, snapshots.Snapshots.working_tree, []

    def logged(self, **options):
        events.append("begin")
        assert read(self, **options) == described.tree
        events.append("end")

    monkeypatch.setattr(changes, "proposal", lambda *_: described)  # threads do not see a test's rows
    monkeypatch.setattr(snapshots.Snapshots, "working_tree", logged)
    shutil.rmtree(cache_of(task))
    with ThreadPoolExecutor(4) as threads:
        assert len(set(threads.map(lambda _: work_of(task.checkout).version, range(4)))) == 1
    assert events == ["begin", "end"] * 4


@pytest.mark.parametrize("name", ["a.txt", "new.txt"])
def test_a_second_edit_within_a_second_shows_though_it_keeps_size_and_time(begin, monkeypatch, name):
    task, work = begin()
    # Git then misses the edit as it would within one second, however slow the machine is.
    monkeypatch.setattr(snapshots, "SETTINGS", (*snapshots.SETTINGS, "core.trustCtime=false"))
    monkeypatch.setattr(snapshots, "RECENT_NANOSECONDS", 600 * 10**9)
    for text in ("two", "six", "ten"):
        os.utime(work.put({name: f"{text}\n"}) / name, (1, 1))
        assert texts(task) == texts(task) == [text]


def test_an_edit_has_only_that_files_lines_counted_and_searched(begin, monkeypatch):
    task, work = begin()
    work.put({"a.txt": "<<<<<<< ours\n", "b.txt": "two\n", "new.txt": "new\n"})
    assert preview_merge(task.checkout).conflict_markers == ["a.txt"]
    read, diff_entries = [], Differ.diff_entries

    def logged(self, entries, *options):
        read.extend(entry.path for entry in entries)
        return diff_entries(self, entries, *options)

    monkeypatch.setattr(Differ, "diff_entries", logged)
    work.put({"new.txt": "new\n>>>>>>> theirs\n"})
    assert preview_merge(task.checkout).conflict_markers == ["a.txt", "new.txt"]
    assert [file.added for file in changes_of(task.checkout).files] == [1, 1, 2]
    assert read == ["new.txt", "new.txt"]
