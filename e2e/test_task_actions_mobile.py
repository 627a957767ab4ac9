"""Task Actions on a touch screen."""

import pytest
from playwright.sync_api import expect

from e2e.checks import assert_accessible, assert_no_overflow, assert_touch_targets

URL = "/settings/task-actions/"
LONG = "W" * 190


def assert_usable(page):
    assert_no_overflow(page)
    assert_touch_targets(page)
    assert_accessible(page)


@pytest.mark.parametrize("width", [390, 320])
def test_both_controls_persist(open_page, width):
    page = open_page("/", phone=width)
    page.get_by_role("navigation", name="Main").get_by_role("link", name="Settings").tap()
    page.get_by_role("link", name="Task Actions").tap()
    choice = page.get_by_role("radio", name="Workspace default profile", exact=True)
    confirm = page.get_by_role("checkbox", name="Confirm before archiving")
    save = page.get_by_role("button", name="Save changes")

    page.get_by_text("Pick this when a strong model plans").tap()
    expect(save).to_be_in_viewport(ratio=1)
    confirm.tap()
    save.tap()
    expect(page.get_by_role("main").get_by_role("status")).to_have_text("Changes saved")

    page.reload()
    expect(choice).to_be_checked()
    expect(confirm).not_to_be_checked()
    assert_usable(page)


@pytest.mark.parametrize(("width", "dark"), [(390, True), (320, False)])
def test_every_state_is_usable_with_very_long_names(api, open_page, width, dark):
    listed = api.profile(f"A{LONG}", model=LONG, fallback_model=f"B{LONG}")
    api.post(f"/agents/{listed['agent_id']}/probe")
    api.profile(f"C{LONG}", auto_fallback=True)
    api.workspace("W" * 200, default_agent_profile_id=listed["id"])
    api.workspace("M" * 200)
    page = open_page(URL, phone=width, dark=dark)
    status, save = page.get_by_role("main").get_by_role("status"), page.get_by_role("button", name="Save changes")
    for letter in "AC":
        page.get_by_role("region", name="Model fallback").get_by_text(letter + LONG, exact=True).tap()
    assert_usable(page)

    page.get_by_role("radio", name="Workspace default profile").tap()
    page.get_by_role("combobox", name="Fallback model").select_option("demo-cheap")
    expect(page.get_by_text("Fallback: demo-cheap")).to_be_visible()
    assert_usable(page)

    api.patch(f"/agent-profiles/{listed['id']}", fallback_model=f"D{LONG}")
    expect(status).to_contain_text("changed elsewhere")
    assert_usable(page)

    save.tap()
    expect(page.get_by_role("alert")).to_contain_text("Not saved.")
    assert_usable(page)

    save.tap()
    expect(status).to_have_text("Changes saved")
    assert_usable(page)

    page.evaluate("document.documentElement.style.fontSize = '200%'")
    assert_no_overflow(page)
