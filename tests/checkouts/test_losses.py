import shutil

import pytest

from kandev.checkouts.folders import own_folder
from kandev.checkouts.losses import losses
from kandev.core.records import update
from kandev.errors import Conflict
from kandev.review import merging
from kandev.review.changes import changes_of
from kandev.sessions.models import Message, MessageType
from kandev.tasks import archiving
from kandev.tasks.create import create_task
from tests.review.conftest import AGENT, Folder
from tests.review.remotes import add_remote


def subjects(task):
    return [line.partition(" ")[2] for line in losses(task).commits]


def test_a_parent_and_its_merged_subtask_do_not_count_on_each_other(begin):
    parent, work = begin()
    work.commit({"a.txt": "two\n"}, "Parent's work")
    child, child_work = begin(base_branch=parent.checkout.branch)
    type(child).objects.filter(pk=child.pk).update(parent=parent)
    child_work.commit({"b.txt": "two\n"}, "Child's work")
    merging.merge(child.checkout, "Child, squashed")
    assert (subjects(parent), subjects(child)) == (["Child, squashed", "Parent's work"], [])
    archiving.delete_task(parent, force=True)
    assert {"Parent's work", "Child's work"} <= set(subjects(child))


def test_a_merge_counts_only_while_the_base_has_it(begin, home):
    task, work = begin()
    work.commit({"a.txt": "two\n"}, "Work")
    merged = merging.merge(task.checkout, "Squashed").checkout.merged_commit
    home.git("reset", "--hard", "HEAD^")
    assert "Work" in subjects(task)
    home.commit({"b.txt": "a colleague's\n"})
    home.git("-c", "user.name=T", "-c", "user.email=t@localhost", "cherry-pick", merged)  # as a rebase does
    assert not losses(task)


def test_a_pushed_commit_counts_only_while_the_remote_has_it(begin, home, tmp_path):
    home.git("init", "--bare", str(remote := Folder(tmp_path / "remote.git")))
    home.git("remote", "add", "origin", str(remote))
    task, work = begin()
    work.commit({"a.txt": "two\n"}, "Pushed")
    work.git("push", "origin", "HEAD:refs/heads/topic")
    assert not losses(task)
    remote.git("branch", "-D", "topic")
    assert (subjects(task), losses(task).unchecked) == (["Pushed"], [])
    shutil.rmtree(remote)
    assert "origin did not say" in losses(task).unchecked[0]


def test_detached_commits_are_kept_and_listed_and_other_branches_and_stashes_stay(begin, home):
    task, work = begin()
    work.git("checkout", "-b", "experiment")
    work.commit({"a.txt": "tried\n"}, "On a branch")
    work.git("checkout", "--detach")
    detached = work.commit({"a.txt": "tried again\n"}, "Detached")
    work.git("checkout", task.checkout.branch)
    work.put({"b.txt": "stashed\n"}).git("-c", "user.name=T", "-c", "user.email=t@localhost", "stash")
    assert subjects(task) == ["Detached"]
    task = archiving.archive_task(task)
    assert (subjects(task), bool(home.git("for-each-ref", "--contains", detached))) == (["Detached"], True)
    home.git("update-ref", f"refs/kandev/updating/{task.checkout.branch}", "HEAD")  # left by a crash
    archiving.delete_task(task, force=True)
    assert [home.git("show", name) for name in ("experiment:a.txt", "stash:b.txt")] == ["tried", "stashed"]
    assert home.git("for-each-ref", "refs/kandev") == ""


def test_a_merge_commit_is_listed_only_if_it_has_changes_of_its_own(begin, home):
    task, work = begin()
    for name, own in (("Plain", {}), ("With a fix", {"c.txt": "fixed\n"})):
        home.commit({"a.txt": name})
        work.git("-c", "user.name=T", "-c", "user.email=t@localhost", "merge", "--no-ff", "--no-commit", "main")
        work.commit(own, name)
    assert subjects(task) == ["With a fix"]


def test_the_admin_deletes_no_files_unlisted(owner, workspace, client):
    task = create_task(owner, workspace_id=workspace.pk, title="No repository")
    work = Folder(own_folder(task.checkout).path).put({"notes.txt": "x"})  # as if its start had just made it
    client.force_login(owner)
    assert "nowhere else" in client.post(f"/admin/tasks/task/{task.pk}/delete/", {"post": "yes"}).text
    assert (work / "notes.txt").exists()


def test_changes_that_git_overlooks_are_listed(begin, home):
    home.git("config", "core.fileMode", "false")
    home.git("config", "filter.strip.clean", "head -n 1")
    home.commit({".gitattributes": "*.ipynb filter=strip\n", "book.ipynb": "code\n"})
    task, work = begin()
    work.git("update-index", "--assume-unchanged", "a.txt")
    work.git("update-index", "--skip-worktree", "b.txt")
    work.put({"a.txt": "hidden", "b.txt": "hidden", "book.ipynb": "code\nresults\n"}).git("add", "book.ipynb")
    (work / "c.txt").chmod(0o755)
    assert sorted(losses(task).files) == ["a.txt", "b.txt", "book.ipynb", "c.txt"]


def test_work_in_submodules_is_listed_and_keeps_the_folder(submodules, home, begin):
    home.git("config", "status.showUntrackedFiles", "no")
    task, work = begin()
    assert not losses(task)
    deep = Folder(work / "lib/deep").put({"new.py": "x", "keys.local": "x"})
    assert {"lib/deep/new.py", "lib/deep/keys.local"} <= set(losses(task).files)
    assert "work of its own" in archiving.archive_task(task).checkout.kept_reason
    archiving.unarchive_task(task)
    deep.git("-c", "user.name=T", "-c", "user.email=t@localhost", "stash", "push", "--all", "--message=Later")
    assert any(line.endswith("Later (in lib/deep)") for line in losses(task).commits)
    assert "lib/deep is a git repository" in archiving.archive_task(task).checkout.kept_reason
    work.git("submodule", "deinit", "--force", "lib")
    assert any("Later (in lib/" in line for line in losses(task).commits)


def test_with_the_repository_away_deleting_says_that_it_cannot_look(begin, home, owner, client):
    task, work = begin()
    work.put({"new.txt": "saved"})
    task = archiving.archive_task(task)
    home.rename(home.with_name("away"))
    with pytest.raises(Conflict, match="cannot open the repository") as refusal:
        archiving.delete_task(task)
    assert len(refusal.value.details["unchecked"]) == 1
    client.force_login(owner)
    page = client.get(f"/tasks/{task.pk}/delete/").text
    assert ("cannot open the repository" in page, "Delete anyway" in page) == (True, True)


def test_a_moved_repository_has_its_worktrees_repaired_when_its_folder_is_saved(
    submodules, begin, home, repository, django_capture_on_commit_callbacks
):
    task, work = begin()
    work.put({"new.txt": "x"})
    with django_capture_on_commit_callbacks(execute=True):
        update(repository, local_path=str(home.rename(home.with_name("moved"))))
    assert Folder(work / "lib/deep").git("ls-files", "--modified", "--others") == ""
    task.refresh_from_db()
    assert [one.path for one in changes_of(task.checkout).files] == losses(task).files == ["new.txt"]


def test_build_output_is_left_out_and_named_but_what_is_precious_is_kept(begin, home, owner, client, tmp_path):
    (tmp_path / "ignore").write_text("coverage/\n")
    home.git("config", "core.excludesFile", str(tmp_path / "ignore"))
    home.commit({".gitignore": "build/\ndist\ndata/\n"})
    task, work = begin()
    precious = ["build/.env", "build/by-hand.js", "build/plan.md", "coverage/policy.pdf", "data/raw.csv"]
    output = ["build/app.o", "web/dist/app.js", ".venv/pyvenv.cfg"]
    work.put(dict.fromkeys(precious + output, "x") | {".venv/.gitignore": "*"})
    edit = {"kind": "edit", "locations": ["build/by-hand.js"]}
    Message.objects.create(task=task, type=MessageType.TOOL_CALL, data=edit, sequence=1, revision=1)
    left_out = [".venv", "build", "web/dist"]
    assert (sorted(losses(task).files), losses(task).left_out) == (precious, left_out)
    client.force_login(owner)
    assert "web/dist/" in client.post(f"/tasks/{task.pk}/archive/").text
    assert archiving.archive_task(task).checkout.left_out == left_out
    archiving.unarchive_task(task)
    assert [name for name in precious + output if (work / name).exists()] == precious


def test_a_merge_of_which_the_base_kept_only_a_part_does_not_count(begin, home):
    task, work = begin()
    first = work.commit({"a.txt": "two\n"}, "First")
    work.commit({"b.txt": "two\n"}, "Second")
    merging.merge(task.checkout, squash=False)
    home.git("reset", "--hard", "HEAD^")
    home.commit({"c.txt": "a colleague's\n"})
    home.git(*AGENT, "cherry-pick", first)
    assert "Second" in subjects(task)


def test_a_commit_pushed_from_a_submodule_counts_only_while_its_remote_has_it(submodules, begin, tmp_path):
    task, work = begin()
    lib, remote = Folder(work / "lib"), Folder(tmp_path / "lib")
    lib.commit({"code.py": "two\n"}, "Pushed")
    lib.git("push", lib.git("remote"), "HEAD:refs/heads/topic")
    assert subjects(task) == []
    remote.git("branch", "-D", "topic")
    assert subjects(task) == ["Pushed (in lib)"]
    remote.rename(tmp_path / "away")
    assert "lib is a git repository" in archiving.archive_task(task).checkout.kept_reason


def test_only_a_remote_that_was_pushed_to_is_asked(begin, home, tmp_path):
    add_remote(home, tmp_path)
    add_remote(home, tmp_path, "slow")
    home.git("config", "remote.slow.uploadpack", f"touch {tmp_path}/asked; git upload-pack")
    task, work = begin()
    work.commit({"a.txt": "two\n"})
    work.git("push", "origin", "HEAD:refs/heads/topic")
    assert (bool(losses(task)), (tmp_path / "asked").exists()) == (False, False)
