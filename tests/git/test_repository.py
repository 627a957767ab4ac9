import shlex
import subprocess

import pytest

from kandev.errors import Invalid
from kandev.git.command import GitError, git
from kandev.git.repository import create_repository, current_branch, default_branch, find_root, resolve_branch


@pytest.mark.parametrize("typed", ["{}", "{}/", "  {}\n", '"{}"', "'{}'", "{}/docs/.."])
def test_a_path_is_found_however_it_was_pasted(tmp_path, typed):
    root = tmp_path / "my café; $HOME"
    create_repository(root, {"docs/a.md": "a"})
    assert find_root(typed.format(root)) == root


def test_a_tilde_is_the_home_folder(checkout, monkeypatch):
    monkeypatch.setenv("HOME", str(checkout.parent))
    assert find_root("~/shop") == checkout


def test_a_link_gives_the_real_folder(checkout, tmp_path):
    (tmp_path / "link").symlink_to(checkout)
    assert find_root(str(tmp_path / "link")) == checkout


@pytest.mark.parametrize(
    ("typed", "reason"),
    [
        pytest.param("", "not a full path", id="empty"),
        pytest.param("code/shop", "not a full path", id="relative"),
        pytest.param("--help", "not a full path", id="option"),
        pytest.param("~no-such-user/shop", "not a full path", id="unknown-user"),
        pytest.param("{}/gone", "no folder", id="missing"),
        pytest.param("{}/shop/README.md", "is a file", id="file"),
        pytest.param("{}/" + "x" * 5000, "no folder", id="too-long"),
        pytest.param("{}", "not a git repository.*git init", id="plain-folder"),
        pytest.param("{}/shop/.git", "cannot use .* as a checkout", id="no-work-tree"),
    ],
)
def test_what_is_no_repository_is_refused_with_the_reason(checkout, typed, reason):
    with pytest.raises(Invalid, match=reason):
        find_root(typed.format(checkout.parent))


def test_a_subfolder_is_refused_and_its_repository_named(checkout):
    (checkout / "src").mkdir()
    with pytest.raises(Invalid) as refusal:
        find_root(str(checkout / "src"))
    assert f"a folder inside {checkout}." in refusal.value.message


def test_a_repository_with_no_commit_is_refused_with_a_command_that_fixes_it(tmp_path):
    root = tmp_path / "new one"
    git(tmp_path, "init", str(root))
    git(root, "config", "user.name", "Test")
    git(root, "config", "user.email", "test@localhost")
    with pytest.raises(Invalid, match="no commit yet") as refusal:
        find_root(str(root))
    subprocess.run(shlex.split(refusal.value.message.partition("first: ")[2]), check=True)
    assert find_root(str(root)) == root


@pytest.mark.parametrize("name", ["main", "master", "release/1.x", "été"])
def test_the_default_branch_is_the_one_checked_out(checkout, name):
    git(checkout, "branch", "-M", name)
    assert default_branch(checkout) == current_branch(checkout) == name


@pytest.mark.parametrize("remote", ["origin", "upstream"])
def test_the_remotes_default_branch_wins(checkout, tmp_path, remote):
    git(checkout, "branch", "-M", "trunk")
    clone = tmp_path / "clone"
    git(tmp_path, "clone", "--origin", remote, str(checkout), str(clone))
    git(clone, "switch", "-c", "feature")
    git(clone, "branch", "-D", "trunk")
    assert default_branch(clone) == "trunk"
    assert resolve_branch(clone, "trunk") == f"refs/remotes/{remote}/trunk"


def test_a_detached_head_takes_a_usual_name_or_asks(checkout):
    git(checkout, "switch", "--detach")
    assert (current_branch(checkout), default_branch(checkout)) == ("", "main")
    git(checkout, "branch", "-M", "main", "trunk")
    with pytest.raises(Invalid, match="not on a branch"):
        default_branch(checkout)


@pytest.mark.parametrize("name", ["", "gone", "v1", "HEAD", "--all", "main^", "main..main"])
def test_only_a_branch_resolves_and_the_refusal_lists_them(checkout, name):
    git(checkout, "tag", "v1")
    with pytest.raises(Invalid, match="latest branches are: main") as refusal:
        resolve_branch(checkout, name)
    assert refusal.value.field == "base_branch"


def test_a_repository_that_was_moved_away_says_so(checkout, tmp_path):
    checkout.rename(tmp_path / "elsewhere")
    with pytest.raises(Invalid, match="no folder"):
        resolve_branch(checkout, "main")


def test_the_environment_cannot_point_git_at_another_repository(checkout, tmp_path, monkeypatch):
    create_repository(tmp_path / "other", {"a": "a"})
    git(tmp_path / "other", "branch", "-M", "other")
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "other" / ".git"))
    assert current_branch(checkout) == "main"


def test_missing_git_is_explained(checkout, monkeypatch):
    monkeypatch.setenv("PATH", str(checkout))
    with pytest.raises(GitError, match="Git is not installed"):
        find_root(str(checkout))


def test_a_repository_is_found_while_git_is_making_a_worktree_of_it(checkout, tmp_path):
    git(checkout, "worktree", "add", "--detach", str(tmp_path / "half-made"))
    (checkout / ".git/worktrees/half-made/HEAD").write_text("0" * 40 + "\n")  # as git first writes it
    assert find_root(str(checkout)) == checkout
