import pytest
from playwright.sync_api import expect

from e2e.checks import assert_no_overflow


@pytest.mark.allow_console_errors(r"\b409\b")
def test_an_undo_on_a_desktop_and_on_a_phone(api, open_page):
    api.profile("W" * 190)
    for phone in (None, 360):
        page = open_page("/settings/history/", phone=phone)
        api.patch("/user/settings", max_running_agents=7)
        api.patch("/user/settings", max_running_agents=9)
        undo = page.get_by_role("button", name="Undo Agents working at once")
        rows = page.locator(".history > li")
        expect(rows.first).to_contain_text("From 7 To 9")

        undo.nth(1).click()
        expect(page.get_by_text("has changed again since")).to_be_visible()
        undo.first.click()
        expect(rows.first).to_contain_text("From 9 To 7")
        expect(rows.nth(1)).to_contain_text("Undone")
        assert api.get("/user/settings")["settings"]["max_running_agents"] == 7
        assert_no_overflow(page)
        api.patch("/user/settings", max_running_agents=4)
        page.close()
