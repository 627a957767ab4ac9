"""What the changes page says about the base branch, before anyone presses Merge."""

import pytest

from kandev.errors import Conflict
from kandev.git.command import try_git
from kandev.review import merging
from tests.api.conftest import InProcess


@pytest.fixture
def notice(client, owner):
    client.force_login(owner)
    return lambda task: client.get(f"/tasks/{task.pk}/changes/merge-preview/").text


@pytest.fixture
def preview(owner):
    return lambda task: InProcess(owner).get(f"/tasks/{task.pk}/outlook")


def test_a_base_that_moved_on_offers_an_update(begin, home, notice):
    task, work = begin()
    work.put({"a.txt": "ours\n"})
    assert "notice" not in notice(task)
    home.commit({"b.txt": "theirs\n"})
    home.commit({"c.txt": "theirs\n"})
    assert "main has 2 new commits" in notice(task)
    assert 'form="update-branch"' in notice(task)
    merging.update_from_base(task.checkout)
    assert "notice" not in notice(task)


def test_a_conflict_is_foreseen_and_neither_that_nor_a_merge_changes_anything(begin, home, notice, preview):
    task, work = begin()
    work.put({"a.txt": "ours\n", "<b>.txt": "ours\n", "c.txt": "ours\n"})
    home.commit({"a.txt": "theirs\n", "<b>.txt": "theirs\n"})
    before = work.state(), work.git("rev-parse", "HEAD")
    assert preview(task)["conflicts"] == ["<b>.txt", "a.txt"]
    for words in ("would conflict with main", "&lt;b&gt;.txt", f"/tasks/{task.pk}/resolve/"):
        assert words in notice(task)
    with pytest.raises(Conflict, match="Both sides changed"):
        merging.merge(task.checkout)
    assert (work.state(), work.git("rev-parse", "HEAD")) == before


def test_an_unfinished_merge_shows_until_it_is_committed(owner, begin, home, notice, preview, make_profile):
    task, work = begin(agent_profile_id=make_profile().pk)
    work.commit({"a.txt": "ours\n"})
    home.commit({"a.txt": "theirs\n"})
    try_git(work, "-c", "user.name=A", "-c", "user.email=a@example.com", "merge", "main")
    assert (preview(task)["unfinished"], preview(task)["unresolved"]) == ("merge", ["a.txt"])
    assert "A merge is unfinished" in notice(task)
    assert "Finish the merge" in merging.ask_to_resolve(owner, task.checkout).text
    assert "/resolve/" not in notice(task)


def test_a_merge_that_is_resolved_but_not_committed_lands(begin, home, preview):
    task, work = begin()
    work.commit({"a.txt": "ours\n"})
    home.commit({"a.txt": "theirs\n"})
    try_git(work, "-c", "user.name=A", "-c", "user.email=a@example.com", "merge", "main")
    work.put({"a.txt": "both\n"}).git("add", "a.txt")
    assert (preview(task)["unfinished"], preview(task)["conflicts"]) == ("merge", [])
    merging.merge(task.checkout)
    assert (home / "a.txt").read_text() == "both\n"
    assert preview(task)["behind"] == 0


def test_a_subtask_of_a_finished_parent_is_judged_where_it_would_land(owner, begin, home, preview, make_profile):
    parent, work = begin()
    work.commit({"b.txt": "the parent's\n"})
    child, child_work = begin(base_branch=parent.checkout.branch, agent_profile_id=make_profile().pk)
    merging.merge(parent.checkout)
    child_work.put({"a.txt": "ours\n"})
    home.commit({"a.txt": "theirs\n"})
    assert (preview(child)["lands_on"], preview(child)["conflicts"]) == ("main", ["a.txt"])
    assert "merge main into your branch" in merging.ask_to_resolve(owner, child.checkout).text


def test_an_update_that_must_commit_edits_names_them_first(begin, home, notice, preview):
    task, work = begin()
    work.commit({"a.txt": "ours\n"})
    home.commit({"a.txt": "theirs\n"})
    work.put({"a.txt": "theirs\n", "b.txt": "ours\n"})
    assert preview(task)["update_commits_files"] == ["a.txt"]
    assert "updating also commits those edits" in notice(task)
    assert notice(task).count('form="update-branch"') == 1
    merging.update_from_base(task.checkout)
    assert work.git("status", "--porcelain") == " M b.txt"
    assert "notice" not in notice(task)


def test_another_branch_and_an_inner_repository_have_a_way_out(begin, owner, notice, preview, make_profile):
    profile = make_profile("Careful")
    task, work = begin(agent_profile_id=profile.pk)
    work.git("checkout", "-b", "feature")
    work.commit({"a.txt": "ours\n"})
    assert preview(task)["other_branch"] == "feature"
    assert "is on the branch feature" in notice(task)
    assert task.checkout.branch in merging.ask_to_resolve(owner, task.checkout).text
    work.git("checkout", "--detach")
    assert "is on no branch" in notice(task)

    task, work = begin(agent_profile_id=profile.pk)
    work.put({"app/main.py": "x\n"}).git("init", "app")
    assert "Ask the agent to resolve it" in notice(task)
    assert "the work in app/" in merging.ask_to_resolve(owner, task.checkout).text
