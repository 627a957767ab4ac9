"""The review shows all of the task's work and nobody else's, and a merge lands exactly that."""

import os
import shutil

import pytest

from kandev.agents.models import Executor
from kandev.agents.services import create_executor_profile
from kandev.errors import Conflict
from kandev.git.command import try_git
from kandev.git.patches import read_patches
from kandev.git.repository import create_repository
from kandev.review import comments, merging
from kandev.review.changes import changes_of, git_folder, work_of
from kandev.review.merge_preview import preview_merge
from tests.review.conftest import AGENT, Folder, shown


def merge_as_shown(task, **options):
    return merging.merge(task.checkout, seen=work_of(task.checkout).version, **options)


def landed(home):
    return home.git("diff-tree", "-r", "--name-only", "main^", "main").split("\n")


@pytest.fixture
def colleague(home):
    """Put a colleague's commit on a remote branch that the local main lacks."""

    def colleague(ref="origin/main"):
        home.git("checkout", "-q", "--detach")
        commit = home.commit({"theirs.txt": "theirs\n"}, "A colleague's commit")
        home.git("update-ref", f"refs/remotes/{ref}", commit)
        home.git("checkout", "-q", "main")
        return commit

    return colleague


@pytest.mark.parametrize(
    ("ref", "how"),
    [
        ("origin/main", ["rebase"]),
        ("upstream/main", ["merge", "--no-edit"]),
        ("company/trunk", ["merge", "--no-commit"]),
    ],
)
def test_commits_from_the_remote_are_not_the_tasks(begin, home, colleague, client, owner, ref, how):
    task, work = begin()
    theirs = colleague(ref)
    if ref == "company/trunk":
        home.git("remote", "add", "company", str(home))
        home.git("branch", "--set-upstream-to", ref, "main")
    work.commit({"a.txt": "ours\n"})
    work.git(*AGENT, *how, ref)
    assert shown(task) == ["a.txt"]
    client.force_login(owner)
    dialog = client.get(f"/tasks/{task.pk}/merge/").text
    assert "first fast-forwards main" in dialog and "A colleague&#x27;s commit" in dialog
    merge_as_shown(task)
    assert (home.git("rev-parse", "main^"), landed(home), (home / "theirs.txt").exists()) == (theirs, ["a.txt"], True)


def test_a_base_that_has_diverged_from_what_the_task_took_is_refused(begin, home, colleague):
    theirs = colleague()
    before = home.commit({"local.txt": "unpublished\n"})
    task, work = begin()
    work.git(*AGENT, "merge", "--no-edit", theirs)
    work.put({"a.txt": "ours\n", "theirs.txt": "theirs\nand ours\n"})
    assert [(file.path, file.added) for file in changes_of(task.checkout).files] == [("a.txt", 1), ("theirs.txt", 1)]
    assert preview_merge(task.checkout).diverged
    with pytest.raises(Conflict, match="Merge origin/main into “main” first"):
        merging.merge(task.checkout)
    assert home.git("rev-parse", "main") == before


def test_work_that_resolves_a_conflict_between_the_base_and_its_remote_lands_with_its_commits(begin, home, colleague):
    theirs = colleague()
    home.commit({"theirs.txt": "local\n"})
    task, work = begin()
    try_git(work, *AGENT, "merge", theirs)
    work.put({"theirs.txt": "both\n"}).git("add", "theirs.txt")
    assert shown(task) == ["theirs.txt"]
    with pytest.raises(Conflict, match="with its commits kept"):
        merging.merge(task.checkout)
    merge_as_shown(task, squash=False)
    assert (landed(home), home.git("merge-base", "main", theirs)) == (["theirs.txt"], theirs)


def test_a_comment_names_the_line_as_the_agent_has_it(begin, home, owner, make_profile):
    home.commit({"a.txt": "1\n2\n3\n"})
    task, work = begin(agent_profile_id=make_profile().pk)
    work.put({"a.txt": "1\n2\nours\n"})
    home.commit({"a.txt": "theirs\n1\n2\n3\n"})
    comments.add_comment(owner, task, "Why?", path="a.txt", line=4)
    assert "a.txt:3\n> ours" in comments.send_comments(owner, task).text


def test_work_that_was_pushed_elsewhere_is_still_the_tasks(begin, home):
    task, work = begin()
    home.git("update-ref", "refs/remotes/staging/main", work.commit({"a.txt": "ours\n"}))
    assert shown(task) == ["a.txt"]


@pytest.mark.parametrize("rewrite", ["reset", "amend"])
def test_what_the_base_has_dropped_does_not_come_back(begin, home, rewrite):
    home.commit({"leak.txt": "secret\n"}, "Oops")
    task, work = begin()
    work.commit({"a.txt": "ours\n"})
    home.git("reset", "-q", "--hard", "HEAD^")
    if rewrite == "amend":
        home.commit({"leak.txt": "harmless\n"})
    assert (shown(task), preview_merge(task.checkout).dropped_commits[0].split()[1]) == (["a.txt"], "Oops")
    with pytest.raises(Conflict, match="would bring the old ones back"):
        merging.merge(task.checkout, squash=False)
    assert merging.update_from_base(task.checkout) == (rewrite == "amend")
    merge_as_shown(task)
    assert (landed(home), shown(task)) == (["a.txt"], [])


@pytest.mark.parametrize("squash", [True, False])
def test_a_task_that_goes_on_shows_what_is_new_and_all_once_its_merges_are_undone(begin, home, squash):
    task, work = begin()
    start = home.git("rev-parse", "main")
    work.put({"a.txt": "two\n", "b.txt": "two\n"})
    merge_as_shown(task, squash=squash)
    work.put({"a.txt": "three\n"})
    assert shown(task) == ["a.txt"]
    merge_as_shown(task, squash=squash)
    home.git("reset", "-q", "--hard", start)
    assert shown(task) == ["a.txt", "b.txt"]


def test_a_merge_that_the_base_has_rebased_stays_merged(begin, home):
    task, work = begin()
    work.put({"a.txt": "two\n"})
    merging.merge(task.checkout)
    home.git(*AGENT, "commit", "--amend", "-m", "Reworded")
    work.put({"a.txt": "three\n"})
    merge_as_shown(task)
    assert (home / "a.txt").read_text() == "three\n"


def test_work_that_the_base_has_already_is_left_out(begin, home):
    task, work = begin()
    picked = work.commit({"a.txt": "picked\n"})
    work.put({"b.txt": "ours\n"})
    home.commit({"c.txt": "theirs\n"})
    home.git(*AGENT, "cherry-pick", picked)
    assert shown(task) == ["b.txt"]


def test_a_subtask_can_change_the_lines_of_its_squashed_parent(begin, home):
    parent, work = begin()
    work.commit({"a.txt": "the parent's\n", "b.txt": "the parent's\n"})
    child, child_work = begin(base_branch=parent.checkout.branch)
    child_work.put({"a.txt": "the child's\n"})
    merging.merge(parent.checkout)
    assert (shown(child), preview_merge(child.checkout).conflicts) == (["a.txt"], [])
    merge_as_shown(child)
    assert (home / "a.txt").read_text() == "the child's\n"


@pytest.mark.parametrize("operation", ["merge", "rebase"])
def test_an_unfinished_operation_shows_all_of_the_work_and_none_of_the_base(begin, home, operation):
    task, work = begin()
    work.commit({"a.txt": "ours\n"})
    work.commit({"later.txt": "ours\n"})
    home.commit({"a.txt": "theirs\n", "theirs.txt": "theirs\n"})
    assert try_git(work, *AGENT, operation, "main").code
    assert shown(task) == ["a.txt", "later.txt"]
    work.put({"a.txt": "both\n"}).git("add", "a.txt")
    assert shown(task) == ["a.txt", "later.txt"]


def test_a_base_that_moves_stops_a_merge_only_if_that_changes_what_was_shown(begin, home):
    task, work = begin()
    work.put({"a.txt": "ours\n", "b.txt": "ours\n"})
    seen = work_of(task.checkout).version
    home.commit({"c.txt": "theirs\n"})
    assert work_of(task.checkout).version == seen
    home.commit({"b.txt": "ours\n"})
    with pytest.raises(Conflict, match="since you looked"):
        merging.merge(task.checkout, seen=seen)


def test_nothing_that_the_agent_sets_hides_a_change(begin, home):
    task, work = begin()
    work.git("update-index", "--assume-unchanged", "a.txt")
    work.git("update-index", "--skip-worktree", "b.txt")
    work.put({"a.txt": "hidden\n", "b.txt": "hidden\n", ".gitattributes": "* -diff\n*.txt binary\n", "real.bin": b"\0"})
    (work / "c.txt").chmod(0o755)
    files = changes_of(task.checkout).files
    assert [(file.path, file.added, file.binary, file.new_mode) for file in files] == [
        (".gitattributes", 2, False, "100644"),
        ("a.txt", 1, False, "100644"),
        ("b.txt", 1, False, "100644"),
        ("c.txt", 0, False, "100755"),
        ("real.bin", 0, True, "100644"),
    ]
    assert read_patches(git_folder(task.checkout), files)[1][-1].text == "hidden"
    merge_as_shown(task)
    assert landed(home) == [file.path for file in files]


def test_a_sparse_checkout_shows_and_merges_files_outside_its_cone(begin, home):
    home.commit({"web/page.html": "one\n", "docs/old.md": "one\n", "docs/kept.md": "one\n"})
    task, work = begin()
    work.git("sparse-checkout", "set", "web")
    assert shown(task) == []
    work.put({"docs/guide.md": "new\n", "docs/old.md": "two\n"})
    home.commit({"api/new.py": "theirs\n", "docs/kept.md": "theirs\n"})
    merging.update_from_base(task.checkout)
    with pytest.raises(Conflict, match="since you looked"):
        merging.commit(task.checkout, seen="earlier")
    assert (shown(task), (work / "api").exists()) == (["docs/guide.md", "docs/old.md"], False)
    merge_as_shown(task)
    assert landed(home) == ["docs/guide.md", "docs/old.md"]


def test_a_submodule_that_git_is_told_to_ignore_shows(begin, home, tmp_path):
    create_repository(tmp_path / "library", {"lib.txt": "one\n"})
    local = ("-c", "protocol.file.allow=always")
    home.git(*local, "submodule", "add", str(tmp_path / "library"), "library")
    home.git("config", "--file=.gitmodules", "submodule.library.ignore", "all")
    home.commit({"b.txt": "with a library\n"})
    task, work = begin()
    work.git(*local, "submodule", "update", "--init")
    inner = Folder(work / "library").put({"lib.txt": "two\n"})
    assert (shown(task), preview_merge(task.checkout).inner_repositories) == ([], ["library"])
    inner.git("update-ref", "refs/remotes/origin/main", inner.commit({}))
    assert shown(task) == ["library"]
    merge_as_shown(task)
    assert home.git("rev-parse", "main:library") == inner.git("rev-parse", "HEAD")


def test_files_that_an_inner_repository_hides_are_pointed_out(begin):
    task, work = begin()
    work.put({"app/main.py": "pass\n"})
    for folder in (work, work / "app"):
        os.utime(folder, (1, 1))  # so that git caches what it holds
    assert shown(task) == ["app/main.py"]
    work.git("init", "--quiet", "app")
    assert (shown(task), preview_merge(task.checkout).inner_repositories) == ([], ["app/"])
    shutil.rmtree(work / "app" / ".git")
    assert shown(task) == ["app/main.py"]


def test_the_users_own_checkout_keeps_its_marks_and_shows_no_pulled_commit(begin, home, colleague, owner):
    theirs = colleague()
    home.commit({"b.txt": "local\n"})
    here = create_executor_profile(owner, Executor.objects.get(pk="local"), name="Here")
    task, _ = begin(executor_profile_id=here.pk)
    home.git("update-index", "--skip-worktree", "c.txt")
    home.git(*AGENT, "merge", "--no-commit", theirs)
    home.put({"a.txt": "ours\n", "c.txt": "private\n"})
    assert shown(task) == ["a.txt"]
    merging.commit(task.checkout, seen=work_of(task.checkout).version)
    assert home.git("show", "HEAD:c.txt") == "one"


@pytest.mark.parametrize("damage", ["unlinked", "no branch"])
def test_changes_that_cannot_be_read_are_not_called_none(begin, home, client, owner, damage):
    task, work = begin()
    work.put({"a.txt": "ours\n"})
    shutil.rmtree(home / ".git" / "worktrees")
    if damage == "no branch":
        shutil.rmtree(work)
        home.git("branch", "-D", task.checkout.branch)
    client.force_login(owner)
    page = client.get(f"/tasks/{task.pk}/changes/").text
    assert "The changes cannot be read" in page and "No changes" not in page
