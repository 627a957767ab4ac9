import pytest
from playwright.sync_api import expect

from e2e.checks import assert_accessible


@pytest.mark.allow_console_errors(r"\b401\b")
def test_a_colleague_is_invited_sees_one_workspace_and_loses_access(open_page, api):
    api.workspace("Shop")
    hidden = api.workspace("Payroll")
    admin = open_page("/settings/team/")
    admin.get_by_label("Who is it for?").fill("A colleague")
    admin.get_by_label("Shop").check()
    admin.get_by_role("button", name="Create invitation link").click()
    link = admin.locator(".copyable code").inner_text()
    assert_accessible(admin)

    phone = open_page(link, phone=320, signed_in=False)
    phone.get_by_label("Username").fill("colleague")
    phone.get_by_label("Password", exact=True).fill("a long passphrase")
    phone.get_by_label("Password again").fill("a long passphrase")
    phone.get_by_role("button", name="Join").tap()
    expect(phone).to_have_title("Shop · Kandev")
    assert [phone.request.get(path).status for path in (f"/?workspace={hidden['id']}", link, "/settings/team/")] == [
        404,
        404,
        403,
    ]

    admin.goto("/settings/team/")
    admin.get_by_role("link", name="colleague Shop").click()
    admin.get_by_label("Payroll").check()
    admin.get_by_role("button", name="Save changes").click()
    expect(admin.get_by_text("Changes saved")).to_be_visible()
    assert len(api.get("/users")["users"][1]["workspace_ids"]) == 2
    admin.get_by_label("Can sign in").uncheck()
    admin.get_by_role("button", name="Save changes").click()
    expect(admin.get_by_text("Changes saved")).to_be_visible()
    assert "/sign-in/" in phone.request.get("/").url
    expect(phone.get_by_role("heading", level=1)).to_have_text("You are signed out")
