from pathlib import Path

from playwright.sync_api import expect

from e2e.checks import assert_accessible, assert_no_overflow, assert_touch_targets
from kandev.git.command import git

LONG = "w" * 200
FOLLOW_UP = "@write price.py RATE = 20\\nTOTAL = 5\\n"


def start_from_a_new_card(api, open_page, **device):
    workspace = api.workspace(default_agent_profile_id=api.profile("Trusted", auto_approve=True)["id"])
    page = open_page(f"/tasks/new/?workflow={workspace['workflow']['id']}", **device)
    page.get_by_label("Title").fill("Add a price")
    page.get_by_label("Prompt").fill(f"@write price.py RATE = 19\\nTOTAL = 5\\n\n@write z/{LONG}.txt {LONG}")
    page.get_by_role("button", name="Start task").click()
    expect(page.get_by_role("heading", name="Add a price")).to_be_visible()
    return page, {"id": page.url.split("/")[-2]}, Path(workspace["repository"]["local_path"])


def send_and_see_the_follow_up(api, page, task):
    page.get_by_role("button", name="Send 1 comment to the agent").click()
    expect(page.locator(".line", has_text="RATE = 20").first).to_be_visible()
    expect(page.get_by_text("Outdated")).to_be_visible()
    assert "price.py:1\n> RATE = 19" in api.messages(task, "user")[-1]["text"]
    api.wait(task)


def merge(page, checkout):
    page.get_by_role("link", name="Merge", exact=True).click()
    page.get_by_role("textbox", name="Commit message").fill("Charge the new rate")
    page.get_by_role("button", name="Merge into main").click()
    expect(page.get_by_text("Nothing has changed since.")).to_be_visible()
    assert git(checkout, "log", "-1", "--format=%s", "main") == "Charge the new rate"
    assert git(checkout, "show", "main:price.py") == "RATE = 20\nTOTAL = 5"


def test_on_a_desktop_by_keyboard_and_mouse(api, open_page):
    page, task, checkout = start_from_a_new_card(api, open_page)
    page.locator("#changed").get_by_role("link", name="price.py").click()
    api.wait(task)
    viewed, diff = page.get_by_label("Viewed price.py"), page.get_by_role("group", name="Diff of price.py")
    expect(diff).to_contain_text("RATE = 19")
    diff.press("ArrowDown")
    page.keyboard.press("Enter")
    page.get_by_label("Comment on line 1").fill("Wrong rate")
    page.keyboard.press("Control+Enter")
    page.get_by_role("button", name="Edit comment").click()
    page.get_by_role("textbox", name="Comment", exact=True).fill(FOLLOW_UP)
    page.get_by_role("button", name="Save comment").click()
    expect(page.locator(".comment-text")).to_have_text(FOLLOW_UP)

    diff.locator('[data-new="2"]').click()
    page.get_by_label("Comment on line 2").fill("Half a thought")
    assert_accessible(page)
    assert_no_overflow(page)
    viewed.check()
    expect(diff).to_be_hidden()
    expect(page.get_by_text("1 of 2 viewed")).to_be_visible()
    send_and_see_the_follow_up(api, page, task)
    expect(viewed).not_to_be_checked()
    expect(page.locator(".line", has_text="TOTAL").get_by_role("textbox")).to_have_value("Half a thought")
    page.get_by_role("button", name="Cancel").click()
    merge(page, checkout)


def test_more_context_opens_around_the_line_that_is_being_read(api, open_page):
    workspace, rows = api.workspace(), [f"row {number}" for number in range(1, 201)]
    checkout = Path(workspace["repository"]["local_path"])
    (checkout / "README.md").write_text("\n".join(rows))
    git(checkout, "-c", "user.name=Kandev", "-c", "user.email=kandev@example.com", "commit", "-am", "Add rows")
    task = api.run(workspace, api.profile("Careful"), "Hello")
    Path(task["worktree_path"], "README.md").write_text("\n".join([*rows[:99], "changed", *rows[100:]]))
    page = open_page(f"/tasks/{task['id']}/changes/", phone=360)
    first = page.locator(".line", has_text="row 97")
    before = first.bounding_box()["y"]

    page.get_by_role("button", name="More context").first.tap()

    expect(page.locator(".line").first).to_contain_text("row 77")
    expect(first).to_be_focused()
    assert abs(first.bounding_box()["y"] - before) < 2
    assert_touch_targets(page)


def test_on_a_phone_by_touch(api, open_page):
    page, task, checkout = start_from_a_new_card(api, open_page, phone=320, dark=True)
    page.get_by_role("link", name="Changes", exact=True).tap()
    page.get_by_text("RATE = 19").tap()
    page.get_by_label("Comment on line 1").fill(FOLLOW_UP)
    page.get_by_role("button", name="Save comment").tap()
    expect(page.get_by_text("Not sent")).to_be_visible()
    assert_accessible(page)
    assert_no_overflow(page)
    assert_touch_targets(page)
    send_and_see_the_follow_up(api, page, task)
    merge(page, checkout)
