import pytest
from playwright.sync_api import expect

from e2e.checks import assert_accessible, assert_no_overflow, assert_touch_targets
from kandev.git.repository import create_repository

LONG = "W" * 200


@pytest.mark.parametrize("javascript", [True, False])
def test_setting_up_a_workspace(api, open_page, tmp_path, javascript):
    profile = api.profile("Quick")
    create_repository(tmp_path / "shop", {"README.md": "# Shop\n"})
    page = open_page("/settings/workspaces/", javascript=javascript)
    page.get_by_label("Name of the new workspace").fill("Shop")
    page.get_by_role("button", name="Create workspace").click()

    page.get_by_label("Folder").fill(str(tmp_path))
    page.get_by_role("button", name="Add repository").click()
    expect(page.get_by_text("is not a git repository")).to_be_visible()
    page.get_by_label("Folder").fill(str(tmp_path / "shop"))
    page.get_by_role("button", name="Add repository").click()
    expect(page.get_by_role("link", name="shop main")).to_be_visible()

    page.get_by_label("Default profile").select_option(profile["id"])
    page.get_by_role("group", name="Development").get_by_label("Review").select_option(profile["id"])
    page.get_by_role("button", name="Save changes").click()
    expect(page.get_by_text("Changes saved")).to_be_visible()
    [workspace] = api.get("/workspaces")["workspaces"]
    [workflow] = api.get(f"/workspaces/{workspace['id']}/workflows")["workflows"]
    assert workspace["default_agent_profile_id"] == profile["id"]
    assert [step["agent_profile_id"] for step in workflow["steps"]] == [None, None, profile["id"], None]

    page.get_by_role("link", name="shop main").click()
    page.get_by_role("link", name="Remove repository").click()
    page.get_by_role("button", name="Remove").click()
    expect(page.get_by_text("No repositories yet")).to_be_visible()


def test_long_names_and_a_stale_profile_on_a_small_phone(api, open_page):
    profile = api.post(f"/agents/{api.profile('Quick')['agent_id']}/profiles", name=LONG)
    workspace = api.workspace(LONG, default_agent_profile_id=profile["id"])
    repository = api.patch(f"/repositories/{workspace['repository']['id']}", name=LONG)
    page = open_page(f"/settings/workspaces/{workspace['id']}/", phone=320)
    api.patch(f"/agent-profiles/{profile['id']}?force=true", enabled=False)
    expect(page.get_by_text("This profile is disabled")).to_be_visible()
    expect(page.get_by_label("Default profile")).to_have_value(profile["id"])
    page.get_by_text("Add a repository").tap()
    assert_accessible(page)
    assert_no_overflow(page)
    assert_touch_targets(page)

    for path in ["", f"repositories/{repository['id']}/", f"{workspace['id']}/delete/"]:
        page.goto(f"/settings/workspaces/{path}")
        assert_no_overflow(page)
        assert_touch_targets(page)
