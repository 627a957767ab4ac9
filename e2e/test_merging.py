from pathlib import Path

from playwright.sync_api import expect

from e2e.checks import assert_accessible, assert_no_overflow
from kandev.executors.paths import on_this_machine
from kandev.git.command import git
from kandev.git.commits import commit_all


def test_a_suggested_commit_a_conflict_and_a_pull_request(open_page, api, tmp_path):
    profile, workspace = api.profile("Quick", mode="auto"), api.workspace()
    home = Path(workspace["repository"]["local_path"])
    git(home, "init", "--bare", str(tmp_path))
    git(home, "remote", "add", "origin", "git@github.com:shop/basket.git")
    git(home, "config", f"url.{tmp_path}.insteadOf", "git@github.com:shop/basket.git")
    api.patch("/user/settings", default_utility_agent_profile_id=profile["id"])
    for name in ("commit-message", "commit-description", "pr-title", "pr-description", "branch-name"):
        api.patch(f"/utility/agents/builtin-{name}", prompt=f"@say {name} of {{{{ChangedFiles}}}}")
    task = api.run(workspace, profile, "@write README.md Ours")
    page = open_page(f"/tasks/{task['id']}/changes/", phone=360)

    page.get_by_role("link", name="Commit", exact=True).tap()
    message = "commit-message of README.md\n\ncommit-description of README.md"
    expect(page.get_by_label("Commit message")).to_have_value(message)
    expect(page.get_by_text("Suggested by Quick · demo-cheap")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("button", name="Commit", exact=True).tap()
    expect(page.get_by_text("Committed as")).to_be_visible()
    assert git(home, "log", "-1", "--format=%B", task["branch"]).strip() == message

    page.locator("#merge-menu summary").tap()
    assert_no_overflow(page)
    page.get_by_role("link", name="Push, and open").tap()
    expect(page.get_by_label("Branch on the remote")).to_have_value("branch-name-of-readme-md")
    page.get_by_role("button", name="Push").tap()
    address = page.get_by_role("link", name="Open the pull request form").get_attribute("href")
    assert "/compare/main...branch-name-of-readme-md?expand=1&title=pr-title+of+README.md" in address
    page.get_by_role("link", name="Close").tap()

    (home / "README.md").write_text("Theirs")
    commit_all(on_this_machine(home), "Theirs")
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(page.get_by_role("status").filter(has_text="Merging would conflict")).to_contain_text("README.md")
    page.get_by_role("link", name="Merge", exact=True).tap()
    page.get_by_role("textbox", name="Commit message").fill("For later")
    page.get_by_role("button", name="Merge into main").tap()
    expect(page.get_by_role("dialog", name="This conflicts with main")).to_contain_text("README.md")
    assert "For later" in page.evaluate("JSON.stringify(localStorage)")
    page.get_by_role("dialog").get_by_role("button", name="Ask the agent to resolve it").tap()
    expect(page.get_by_text("Your branch conflicts with main").first).to_be_visible()


def test_the_notice_updates_the_branch_and_a_push_names_the_bases_commits(open_page, api, tmp_path):
    workspace = api.workspace()
    home = Path(workspace["repository"]["local_path"])
    git(home, "init", "--bare", str(tmp_path))
    git(home, "remote", "add", "origin", str(tmp_path))
    git(home, "push", "origin", "main")
    task = api.run(workspace, api.profile("Quick", mode="auto"), "@write new.txt Ours")
    (home / "README.md").write_text("Theirs")
    commit_all(on_this_machine(home), "Try out the new prices")
    page = open_page(f"/tasks/{task['id']}/changes/", phone=360)

    page.locator("#behind").get_by_role("button", name="Update from main").tap()
    expect(page.get_by_text("Updated from main.")).to_be_visible()
    page.locator("#merge-menu summary").tap()
    page.get_by_role("link", name="Push, and open").tap()
    expect(page.locator("#base-commits")).to_contain_text("Try out the new prices")
    assert_accessible(page)
    assert_no_overflow(page)
    page.get_by_role("button", name="Push").tap()
    expect(page.get_by_role("heading", name="Pushed to")).to_be_visible()
