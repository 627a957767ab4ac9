from playwright.sync_api import expect

from e2e.checks import assert_no_overflow
from kandev.git.repository import create_repository


def test_a_repository_is_cloned_and_its_set_up_script_shows_in_a_task(open_page, api, tmp_path):
    create_repository(tmp_path / "code" / "shop", {"README.md": "Hello"})
    workspace = api.post("/workspaces", name="Shop")
    page = open_page(f"/settings/workspaces/{workspace['id']}/", phone=360)
    page.get_by_label("Folder or URL").fill(f"{tmp_path}/code/sh")
    expect(page.locator("#folders option")).to_have_attribute("value", f"{tmp_path}/code/shop")
    expect(page.locator("#folders option")).to_have_text("Git repository")
    page.get_by_label("Folder or URL").fill(f"{tmp_path}/code/shop")
    expect(page.locator("#branches option")).to_have_attribute("value", "main")

    page.get_by_label("Folder or URL").fill(f"file://{tmp_path}/code/shop")
    page.get_by_role("button", name="Add repository").click()
    page.get_by_role("link", name="Cloned from").click()
    page.get_by_label("Set-up script").fill("echo Installed $((6 * 7)) packages")
    page.get_by_role("button", name="Save changes").click()
    expect(page.locator("#save-bar")).to_have_attribute("data-state", "saved")
    assert_no_overflow(page)

    task = api.run(workspace, api.profile("Builder"), "@say Ready")
    page.goto(f"/tasks/{task['id']}/")
    page.get_by_text("Run the set-up script of “shop”").click()
    expect(page.get_by_text("Installed 42 packages")).to_be_visible()
