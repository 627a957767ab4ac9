import csv

from playwright.sync_api import expect

from e2e.checks import assert_accessible, assert_no_overflow, assert_touch_targets

COST = "from kandev.sessions.models import Turn; Turn.objects.update(cost_usd=1.5)"


def test_usage_is_accounted_for_on_a_desktop_and_a_phone(server, api, open_page):
    page = open_page("/usage/")
    expect(page.get_by_role("heading", name="No usage in these 30 days")).to_be_visible()

    workspace = api.workspace()
    api.run(workspace, api.profile("Careful"), "Hello", title="=Add discounts")
    expect(page.get_by_role("region", name="By profile")).to_contain_text("Careful")
    server.python(COST)
    refused = api.run(workspace, api.profile("Outdated", model="retired"), "Hello", title="Old model")
    usage = api.get("/usage?period=7")
    assert usage["total"]["cost_usd"] == 1.5
    assert [(one["task_id"], one["refused"]) for one in usage["deviations"]["latest"]] == [(refused["id"], True)]

    page.get_by_role("link", name="7 days").click()
    expect(page.get_by_role("region", name="By profile")).to_contain_text("$1.50")
    page.get_by_text("Table by task").click()
    expect(page.get_by_role("row", name="Add discounts")).to_contain_text("$1.50")
    assert_accessible(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    rows = csv.DictReader(download.value.path().read_text().splitlines())
    assert [(row["title"], row["cost_usd"]) for row in rows] == [("'=Add discounts", "1.5")]

    phone = open_page("/usage/?period=all", phone=320, dark=True)
    phone.get_by_text("Table by day").click()
    assert_accessible(phone)
    assert_no_overflow(phone)
    assert_touch_targets(phone)
    phone.get_by_role("region", name="Fallbacks and refusals").get_by_role("link", name="Old model").click()
    expect(phone.get_by_role("heading", name="Old model")).to_be_visible()
