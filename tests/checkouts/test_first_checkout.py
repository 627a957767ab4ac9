import pytest

from kandev.checkouts.folders import ensure_folder
from kandev.checkouts.losses import losses
from kandev.core.records import update
from kandev.executors.paths import on_this_machine
from kandev.git.worktrees import add_worktree
from kandev.review import merging
from kandev.runner import launches
from kandev.tasks import archiving
from kandev.tasks.create import create_task
from tests.review.conftest import Folder
from tests.review.remotes import script
from tests.tasks.turns import claim

HOOK = "#!/bin/sh\ntest -d node_modules || { echo 'Cannot find module husky'; exit 1; }\necho $1 $3 > notes.log\n"


@pytest.mark.parametrize("script", ["", "mkdir node_modules"])
def test_a_failing_checkout_hook_runs_again_after_set_up_and_only_warns(
    owner, workspace, repository, home, make_profile, script
):
    home.put({".husky/_/post-checkout": HOOK, ".husky/_/.gitignore": "*"}).git("config", "core.hooksPath", ".husky/_")
    (home / ".husky/_/post-checkout").chmod(0o755)
    update(repository, setup_script=script)
    task = create_task(
        owner, workspace_id=workspace.pk, title="Hooked", agent_profile_id=make_profile().pk, start_agent=True
    )
    work = Folder(launches.prepare(claim(task), "marker", "http://127.0.0.1/mcp", lambda: None).cwd.path)
    warnings = list(task.messages.filter(type="warning").values_list("text", flat=True))
    if script:
        assert (warnings, (work / "notes.log").read_text()) == ([], f"{'0' * 40} 1\n")
    else:
        assert [text.endswith("Cannot find module husky") for text in warnings] == [True]


def test_an_unlocked_git_crypt_repository_gives_real_content_and_none_goes_into_git(owner, workspace, home):
    """The filter has git-crypt's shape: it is required, and reads its key from the worktree's own git folder."""
    home.put({".git/git-crypt/keys/default": "n-za-m"})
    for name in ("clean", "smudge"):
        key = 'key=$(cat "$(git rev-parse --git-dir)/git-crypt/keys/default")'
        home.git("config", f"filter.git-crypt.{name}", f'{key} && tr a-z "$key"')
    home.git("config", "filter.git-crypt.required", "true")
    home.commit({".gitattributes": "secret filter=git-crypt\n", "secret": "plain\n"})
    task = create_task(owner, workspace_id=workspace.pk, title="Encrypted")
    work = Folder(ensure_folder(task.checkout).path)
    assert ((work / "secret").read_text(), bool(losses(task))) == ("plain\n", False)
    work.put({"secret": "other\n"})
    saved = archiving.archive_task(task).checkout.saved_work
    assert (home.git("cat-file", "blob", f"{saved}:secret"), work.exists()) == ("bgure", False)
    archiving.unarchive_task(task)
    assert (work / "secret").read_text() == "other\n"

    script(home / ".git/hooks/pre-commit", f"find {home}/.git -type f -name default >> {home}/.git/copies")
    merging.merge(task.checkout)
    assert set((home / ".git/copies").read_text().splitlines()) == {f"{home}/.git/git-crypt/keys/default"}
    Folder(work.git("rev-parse", "--git-dir"), "git-crypt/keys/default").unlink()  # as “git-crypt lock” does there
    assert (home / ".git/git-crypt/keys/default").exists()


def test_a_failing_checkout_hook_shows_no_credentials(home, tmp_path):
    script(home / ".git/hooks/post-checkout", "echo https://me:hunter2@example.com/lfs failed; exit 1")
    said = add_worktree(home, on_this_machine(tmp_path / "work"), branch="work", base="main", lock=tmp_path / "lock")
    assert said == "https://example.com/lfs failed"
