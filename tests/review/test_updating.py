"""“Update from main” with uncommitted edits."""

import pytest

from kandev.errors import Conflict
from kandev.git import updating
from kandev.review import merging
from kandev.review.merge_preview import preview_merge
from kandev.review.merge_records import recover_merges
from kandev.tasks.models import Task
from tests.review.conftest import shown


def text(**lines):
    return "".join(f"{lines.get(f'l{number}', number)}\n" for number in range(20))


def versions(work):
    return [work.git("show", f"{where}:long.txt") + "\n" for where in ("HEAD", "")] + [(work / "long.txt").read_text()]


COMMITTED = {"l5": "committed"}
STAGED = COMMITTED | {"l10": "staged"}
UNSTAGED = STAGED | {"l15": "unstaged"}
UPDATED = [text(l0="theirs", **lines) for lines in (COMMITTED, STAGED, UNSTAGED)]


@pytest.fixture
def edited(begin, home):
    home.commit({"long.txt": text()})
    task, work = begin()
    work.commit({"long.txt": text(**COMMITTED)})
    work.put({"long.txt": text(**STAGED), "planned.txt": "new\n", "loose.txt": "new\n"}).git("add", "long.txt")
    work.put({"long.txt": text(**UNSTAGED)}).git("add", "--intent-to-add", "planned.txt")
    (work / "c.txt").unlink()
    home.commit({"long.txt": text(l0="theirs"), "a.txt": "theirs\n", "b.txt": "theirs\n"})
    return task, work


def test_staged_and_unstaged_edits_in_the_same_file_stay_as_they_were(edited, home, tmp_path):
    task, work = edited
    hook = (
        home.put({".git/hooks/post-merge": f"#!/bin/sh\necho $1 $PWD >> '{tmp_path}/ran'\n"}) / ".git/hooks/post-merge"
    )
    hook.chmod(0o755)
    before = work.git("status", "--porcelain")
    assert merging.update_from_base(task.checkout)
    assert (versions(work), work.git("status", "--porcelain")) == (UPDATED, before)
    assert (preview_merge(task.checkout).behind, home.git("for-each-ref", "refs/kandev")) == (0, "")
    merging.merge(task.checkout)
    assert (tmp_path / "ran").read_text().splitlines() == [f"0 {work}", f"0 {home}"]


@pytest.mark.parametrize("step", ["_update_files", "_update_index"])
def test_an_update_that_is_killed_is_finished_later(edited, home, monkeypatch, step):
    task, work = edited
    before = work.git("status", "--porcelain")

    def die(*_):
        if step == "_update_files":  # git removes a file, then writes it again
            work.put({"a.txt": "theirs\n", "b.txt": "the"}).joinpath("long.txt").unlink()
        raise SystemExit

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(updating, step, die)
        merging.update_from_base(task.checkout)
    home.git("gc", "--quiet", "--prune=now")
    Task.objects.update(state="committing")
    recover_merges()
    assert (versions(work), work.git("status", "--porcelain")) == (UPDATED, before)


def test_an_update_that_fails_while_it_writes_is_finished_by_the_next(edited, home):
    task, work = edited
    home.put({".git/info/attributes": "long.txt filter=full\n"})
    for name, value in {"clean": "cat", "smudge": "false", "required": "true"}.items():
        home.git("config", f"filter.full.{name}", value)
    with pytest.raises(Conflict, match="read-tree failed"):
        merging.update_from_base(task.checkout)
    home.git("config", "filter.full.smudge", "cat")
    merging.update_from_base(task.checkout)
    assert versions(work) == UPDATED


def test_an_uncommitted_edit_that_settles_a_conflict_lets_the_update_through(begin, home):
    task, work = begin()
    work.commit({"a.txt": "ours\n", "b.txt": "ours\n"})
    work.put({"a.txt": "one\n"})
    home.commit({"a.txt": "theirs\n"})
    assert preview_merge(task.checkout).conflicts == []
    merging.update_from_base(task.checkout)
    assert ((work / "a.txt").read_text(), shown(task), work.git("status", "--porcelain")) == ("theirs\n", ["b.txt"], "")


@pytest.mark.parametrize(("ours", "theirs"), [(".env", ".env"), (".env", ".env/x"), ("notes/mine.txt", "notes")])
def test_an_ignored_file_is_never_replaced(begin, home, ours, theirs):
    task, work = begin()
    home.put({theirs: "theirs\n"}).git("add", "--force", theirs)
    home.commit({})
    before = work.put({ours: "mine\n"}).state()
    with pytest.raises(Conflict, match=ours):
        merging.update_from_base(task.checkout)
    assert work.state() == before
