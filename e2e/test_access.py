import pytest
from playwright.sync_api import expect

from e2e.checks import assert_accessible, assert_no_overflow, assert_touch_targets
from tests.harness import Client

PASSWORD = "tall green kettle"


# Until the next page has loaded, the one that signed out may try its event stream again.
@pytest.mark.allow_console_errors(r"\b410\b", "401 .*/api/v1/events")
@pytest.mark.parametrize("javascript", [True, False])
def test_from_a_link_to_a_password_and_a_token(server, open_page, javascript):
    page = open_page("/sign-in/", signed_in=False, javascript=javascript)
    referers = []
    page.on("request", lambda request: referers.append(request.headers.get("referer", "")))
    page.goto(server.link, wait_until="commit")
    if not javascript:
        page.get_by_role("button", name="Sign in").click()
    expect(page).to_have_url("/")
    assert referers
    assert server.link not in referers

    page.goto("/settings/access/")
    page.get_by_label("New password", exact=True).fill(PASSWORD)
    page.get_by_label("New password again").fill(PASSWORD)
    page.get_by_role("button", name="Set password").click()
    expect(page.get_by_label("Old password")).to_be_visible()
    page.get_by_role("button", name="Sign out").click()
    expect(page).to_have_url("/sign-in/")
    page.goto(server.link)
    expect(page.get_by_role("heading", name="This link is used or has expired")).to_be_visible()

    page.goto("/settings/access/")
    page.get_by_label("Username").fill("owner")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_label("Name of the new token").fill("Deploys")
    page.get_by_role("button", name="Create token").click()
    script = Client(server, page.get_by_text("kdv_").inner_text())
    assert script.send("GET", "/api/v1/workspaces")[0] == 200
    page.get_by_role("link", name="Revoke Deploys").click()
    page.get_by_role("button", name="Revoke").click()
    expect(page.get_by_text("Revoked “Deploys”.")).to_be_visible()
    assert script.send("GET", "/api/v1/workspaces")[0] == 401


def test_signing_in_and_tokens_on_a_small_phone(open_page):
    stranger = open_page("/settings/", signed_in=False, phone=320)
    stranger.get_by_label("Username").fill("owner")
    stranger.get_by_label("Password").fill("wrong")
    stranger.get_by_role("button", name="Sign in").tap()
    expect(stranger.get_by_role("alert")).to_contain_text("do not match")

    page = open_page("/settings/access/", phone=320, dark=True)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_label("Name of the new token").fill("W" * 100)
    page.get_by_role("button", name="Create token").tap()
    expect(page.get_by_text("kdv_")).to_be_visible()
    for shown in (stranger, page):
        assert_accessible(shown)
        assert_no_overflow(shown)
        assert_touch_targets(shown)
    page.get_by_role("button", name="Copy the token").tap()
    expect(page.get_by_text("Copied.")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == page.get_by_text("kdv_").inner_text()
