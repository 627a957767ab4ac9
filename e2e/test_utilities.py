from playwright.sync_api import expect

from e2e.checks import assert_accessible, assert_no_overflow, assert_touch_targets

URL = "/settings/utility-agents/"
LONG = "W" * 190


def choose_a_default_then_lose_and_repair_a_binding(api, page):
    quick, bound = api.profile("Quick", model="demo-cheap"), api.profile(LONG)
    page.get_by_label("Default utility profile").select_option(quick["id"])
    expect(page.get_by_text("Default (Quick)")).to_have_count(8)
    page.get_by_label("Profile for Commit message").select_option(bound["id"])
    page.get_by_role("button", name="Save changes").click()
    expect(page.get_by_text("Changes saved")).to_be_visible()
    assert_no_overflow(page)

    page.goto(f"/settings/agents/profiles/{bound['id']}/")
    page.get_by_role("link", name="Delete profile").click()
    expect(page.get_by_role("dialog")).to_contain_text("Commit message")
    page.get_by_role("button", name="Delete anyway").click()
    page.wait_for_url("**/settings/agents/")
    page.goto(URL)
    expect(page.get_by_text("Unavailable", exact=True)).to_be_visible()
    expect(page.get_by_text(f"Its profile, “{LONG}”, was deleted")).to_be_visible()
    assert_no_overflow(page)
    assert_accessible(page)

    page.get_by_role("button", name="Use default for Commit message").click()
    expect(page.get_by_text("Default (Quick)")).to_have_count(8)
    page.reload()
    expect(page.get_by_text("Default (Quick)")).to_have_count(8)
    return quick


def test_on_a_desktop_with_improve_and_summarise(api, open_page):
    page = open_page(URL)
    quick = choose_a_default_then_lose_and_repair_a_binding(api, page)
    task = api.run(api.workspace(), quick, "@say **Done**")
    page.goto(f"/tasks/{task['id']}/")
    dialog = page.get_by_role("dialog")

    page.get_by_label("More actions").click()
    page.get_by_role("link", name="Summarise").click()
    expect(dialog).to_contain_text("Written by Quick · demo-cheap")
    expect(dialog.locator(".prose strong").first).to_contain_text("Done")
    assert_accessible(page)
    dialog.get_by_role("link", name="Close").click()

    page.get_by_label("More actions").click()
    page.get_by_role("link", name="Edit").click()
    prompt = dialog.get_by_label("Prompt")
    prompt.fill("@say Better")
    dialog.get_by_role("button", name="Improve", exact=True).click()
    expect(prompt).to_have_value("Better")
    expect(dialog).to_contain_text("Written by Quick · demo-cheap")
    dialog.get_by_role("button", name="Undo").click()
    expect(prompt).to_have_value("@say Better")

    held = []
    page.route("**/improve/", lambda route: held.append(route))
    with page.expect_request("**/improve/"):
        dialog.get_by_role("button", name="Improve", exact=True).click()
    expect(dialog).to_contain_text("Improving the prompt…")
    prompt.fill("Typed meanwhile")
    held[0].continue_()
    expect(dialog.get_by_text("your text was kept")).to_be_visible()
    expect(prompt).to_have_value("Typed meanwhile")
    dialog.get_by_role("button", name="Use the improved prompt").click()
    expect(prompt).to_have_value("Better")


def test_on_a_phone_with_try_it(api, open_page):
    page = open_page(URL, phone=360, dark=True)
    choose_a_default_then_lose_and_repair_a_binding(api, page)
    assert_touch_targets(page)

    page.get_by_role("link", name="Branch name").click()
    page.get_by_label("The task's prompt").fill("@say add-discounts")
    page.get_by_role("button", name="Try it").click()
    expect(page.locator("#answer")).to_contain_text("add-discounts")
    expect(page.locator("#history")).to_contain_text("Quick · demo-cheap")
    assert_no_overflow(page)
    assert_accessible(page)
