import pytest

from kandev.core.records import update
from kandev.errors import Conflict
from kandev.git import command
from kandev.git.repository import create_repository
from kandev.review import merging
from kandev.review.changes import changes_of


def test_changes_are_all_since_the_merge_base_under_their_real_names(begin, home):
    task, work = begin()
    work.commit({"données/日本 語.txt": "x\ny\n"})
    work.git("mv", "a.txt", "moved é.txt")
    work.put({"new.bin": b"\0\1", ".env": "secret", "b.txt": "two\n"})
    home.commit({"elsewhere.txt": "not the task's"})
    before = work.state()
    assert [
        (one.path, one.old_path, one.status, one.added, one.removed, one.binary)
        for one in changes_of(task.checkout).files
    ] == [
        ("b.txt", "b.txt", "modified", 1, 1, False),
        ("données/日本 語.txt", "données/日本 語.txt", "added", 2, 0, False),
        ("moved é.txt", "a.txt", "renamed", 0, 0, False),
        ("new.bin", "new.bin", "added", 0, 0, True),
    ]
    assert work.state() == before


@pytest.mark.parametrize(("squash", "parents"), [(True, 1), (False, 2)])
def test_a_merge_lands_on_a_base_that_moved_on_and_more_work_can_follow(begin, home, steps, squash, parents):
    task, work = begin()
    work.commit({"a.txt": "two\n"})
    work.put({"new.txt": "uncommitted\n"})
    home.commit({"b.txt": "theirs\n"})
    task = merging.merge(task.checkout, "Land it\n\n# Why", squash=squash)
    assert (home.git("log", "-1", "--format=%B").strip(), len(home.git("log", "-1", "--format=%P").split())) == (
        "Land it\n\n# Why",
        parents,
    )
    assert [(home / name).read_text() for name in ("a.txt", "b.txt", "new.txt")] == [
        "two\n",
        "theirs\n",
        "uncommitted\n",
    ]
    assert (task.workflow_step, home.git("status", "--porcelain"), changes_of(task.checkout).files) == (
        steps["Done"],
        "",
        [],
    )
    with pytest.raises(Conflict, match="nothing to merge"):
        merging.merge(task.checkout)
    work.put({"a.txt": "three\n"})
    merging.merge(task.checkout)
    assert (home / "a.txt").read_text() == "three\n"


def test_a_merge_leaves_the_users_own_edits_exactly_as_they_are(begin, home):
    task, work = begin()
    work.put({"new.txt": "new\n"})
    home.put({"a.txt": "staged\n"}).git("add", "a.txt")
    home.put({"a.txt": "staged, then more\n", "b.txt": "unstaged\n", "loose.txt": "untracked\n"})
    home.git("config", "merge.autoStash", "true")
    before = (
        home.git("status", "--porcelain"),
        home.git("diff-files", "-p"),
        home.git("diff-index", "-p", "--cached", "HEAD"),
    )
    merging.merge(task.checkout)
    assert (
        home.git("status", "--porcelain"),
        home.git("diff-files", "-p"),
        home.git("diff-index", "-p", "--cached", "HEAD"),
    ) == before
    assert (home / "new.txt").exists()


@pytest.mark.parametrize("name", ["a.txt", "untracked.txt", ".env"])
def test_a_merge_that_touches_the_same_file_is_refused_and_names_it(begin, home, name):
    task, work = begin()
    work.put({name: "the task's\n"}).git("add", "--force", name)
    before = home.put({name: "mine\n"}).state(), home.git("rev-parse", "main")
    with pytest.raises(Conflict, match=f"(?s){home}.*{name}"):
        merging.merge(task.checkout)
    assert (home.state(), home.git("rev-parse", "main")) == before


@pytest.mark.parametrize("where", ["nowhere", "elsewhere", "only on the remote"])
def test_a_merge_lands_wherever_the_base_is(begin, home, tmp_path, where):
    if where == "only on the remote":
        home.git("update-ref", "refs/remotes/origin/release/1.x", "HEAD")
    else:
        home.git("branch", "release/1.x")
    if where == "elsewhere":
        home.git("worktree", "add", str(tmp_path / "other"), "release/1.x")
    task, work = begin(base_branch="release/1.x")
    work.put({"new.txt": "new"})
    merging.merge(task.checkout)
    assert (home.git("show", "refs/heads/release/1.x:new.txt"), (home / "new.txt").exists()) == ("new", False)
    assert (tmp_path / "other" / "new.txt").exists() == (where == "elsewhere")


@pytest.mark.parametrize("action", [merging.merge, merging.update_from_base])
def test_a_conflict_lists_the_files_and_leaves_nothing_half_done(owner, begin, home, make_profile, action):
    task, work = begin(agent_profile_id=make_profile().pk)
    work.commit({"a.txt": "ours\n", "é.txt": "ours\n"})
    base = home.commit({"a.txt": "theirs\n", "é.txt": "theirs\n"})
    with pytest.raises(Conflict) as refusal:
        action(task.checkout)
    assert refusal.value.details["files"] == ["a.txt", "é.txt"]
    assert (home.git("rev-parse", "main"), home.git("status", "--porcelain"), work.git("status", "--porcelain")) == (
        base,
        "",
        "",
    )
    assert "merge main into your branch" in merging.ask_to_resolve(owner, task.checkout).text
    with pytest.raises(Conflict, match="still working"):
        action(task.checkout)


def test_an_update_brings_the_base_in_and_keeps_uncommitted_work(begin, home):
    task, work = begin()
    work.commit({"a.txt": "ours\n"})
    work.put({"c.txt": "uncommitted\n"})
    home.commit({"b.txt": "theirs\n"})
    assert (merging.update_from_base(task.checkout), merging.update_from_base(task.checkout)) == (True, False)
    assert ((work / "b.txt").read_text(), [one.path for one in changes_of(task.checkout).files]) == (
        "theirs\n",
        ["a.txt", "c.txt"],
    )


@pytest.mark.parametrize(
    ("hook", "said"), [("echo Lint failed; exit 1", "Lint failed"), ("sleep 60", "did not finish")]
)
def test_a_hook_that_fails_or_hangs_stops_the_commit_and_says_so(begin, home, monkeypatch, hook, said):
    task, work = begin()
    home.put({".git/hooks/pre-commit": f"#!/bin/sh\n{hook}\n"}).joinpath(".git/hooks/pre-commit").chmod(0o755)
    work.put({"a.txt": "two\n"})
    monkeypatch.setattr(command, "TIME_LIMIT", 2)
    with pytest.raises(Conflict, match=said):
        merging.commit(task.checkout)
    assert (work / "a.txt").read_text() == "two\n"


def test_a_copied_file_stays_out_when_the_branch_stops_ignoring_it(begin, home, repository):
    home.put({".env": "SECRET=1"})
    update(repository, copy_files=".env")
    task, work = begin()
    work.put({".gitignore": ""})
    assert [one.path for one in changes_of(task.checkout).files] == [".gitignore"]
    merging.commit(task.checkout)
    assert ".env" not in work.git("ls-tree", "--name-only", "HEAD")
    work.git("add", ".env")
    work.git("-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-m", "Oops")
    with pytest.raises(Conflict, match=r"holds \.env"):
        merging.merge(task.checkout)


def test_an_inner_repository_is_not_merged_as_a_bare_pointer(begin):
    task, work = begin()
    create_repository(work / "app", {"main.py": "pass"})
    with pytest.raises(Conflict, match="app/ is a git repository"):
        merging.merge(task.checkout)


def test_a_subtask_of_a_finished_parent_lands_on_the_parents_base(begin, home):
    parent, work = begin()
    work.commit({"a.txt": "two\n"})
    child, child_work = begin(base_branch=parent.checkout.branch)
    child_work.put({"b.txt": "two\n"})
    merging.merge(parent.checkout)
    merging.merge(child.checkout)
    assert [(home / name).read_text() for name in ("a.txt", "b.txt")] == ["two\n", "two\n"]
