from pathlib import Path

from playwright.sync_api import expect

from e2e.checks import assert_accessible, assert_no_overflow
from kandev.executors.paths import on_this_machine
from kandev.git.command import git
from kandev.git.commits import commit_all
from tests.review.remotes import add_remote, push_as_colleague, script


def test_a_stale_base_a_failing_hook_and_a_rewritten_branch(open_page, api, tmp_path):
    workspace = api.workspace()
    home = Path(workspace["repository"]["local_path"])
    remote = add_remote(home, tmp_path)
    task = api.run(workspace, api.profile("Quick", mode="auto"), "@write new.txt Ours")
    api.post(f"/tasks/{task['id']}/push", branch="fix")
    theirs = push_as_colleague(remote, "main", {"theirs.txt": "Theirs"})
    work = on_this_machine(task["worktree_path"])
    git(work, "reset", "--soft", "main")
    commit_all(work, "Reworded")
    page = open_page(f"/tasks/{task['id']}/changes/", phone=360)
    dialog = page.get_by_role("dialog")

    expect(page.get_by_text("main is 1 commit behind origin/main")).to_be_visible()
    page.get_by_role("link", name="Merge", exact=True).tap()
    page.get_by_label("Commit message").fill("Typed with care")
    assert_accessible(page)
    dialog.get_by_role("button", name="Bring main up to date").tap()
    expect(dialog.get_by_text("main now has all of origin/main")).to_be_visible()
    expect(page.get_by_label("Commit message")).to_have_value("Typed with care")
    expect(page.get_by_text("main is 1 commit behind origin/main")).to_have_count(0)
    assert git(home, "rev-parse", "main") == theirs
    dialog.get_by_role("link", name="Cancel").tap()

    page.locator("#merge-menu summary").tap()
    page.get_by_role("link", name="Push, and open").tap()
    dialog.get_by_role("button", name="Push", exact=True).tap()
    dialog.get_by_label("Replace this commit on the remote").check()
    script(home / ".git/hooks/pre-push", r"printf '\033[31mFAILED\033[0m %0200d\n' 1; exit 1")
    dialog.get_by_role("button", name="Push", exact=True).tap()
    expect(dialog.get_by_role("region", name="Output")).to_contain_text("FAILED")
    assert_accessible(page)
    assert_no_overflow(page)
    dialog.get_by_role("button", name="Ask the agent to fix it").tap()
    expect(page.get_by_text("The pre-push hook failed").first).to_be_visible()
