from playwright.sync_api import expect

from e2e.checks import assert_accessible, assert_no_overflow
from tests.frames import chunk, update

COLOURS = "".join(f"\x1b[{code}mtext \x1b[2mdim \x1b[{code + 10}mbadge\x1b[0m\n" for code in (*range(30, 38), 90))


def test_colours_are_readable_arabic_runs_leftwards_and_a_file_link_opens(api, open_page):
    task = api.run(
        api.workspace(),
        api.profile("Plain"),
        chunk("React هي مكتبة، انظر [الملف](README.md:1)."),
        update("tool_call", toolCallId="1", title="Run it", kind="execute", status="completed", rawOutput=COLOURS),
    )
    page = open_page(f"/tasks/{task['id']}/", phone=320)
    expect(page.locator(".prose p", has_text="React")).to_have_css("direction", "rtl")
    page.get_by_text("Run it", exact=True).click()
    expect(page.locator(".ansi-red").first).to_have_css("color", "rgb(179, 35, 29)")
    for theme in ("light", "dark"):
        page.emulate_media(color_scheme=theme)
        assert_accessible(page)

    page.get_by_role("link", name="الملف").click()
    expect(page.locator(":target")).to_have_text("# Shop")
    assert_accessible(page)
    assert_no_overflow(page)


def test_a_link_lands_on_its_line_and_an_open_comment_stays_on_it(api, open_page):
    def write(*lines):
        return "@write a.py " + "\\n".join(lines)

    code = [*(f"x = {number}" for number in range(60)), "if a:", "return None", "if b:", "return None", "end"]
    profile = api.profile("Trusted", auto_approve=True)
    task = api.run(api.workspace(), profile, write(*code), chunk("See [this](a.py:64)."))
    page = open_page(f"/tasks/{task['id']}/")
    page.get_by_role("link", name="this", exact=True).click()
    line = page.locator(".line:has([data-new='64'])")
    expect(line).to_be_focused()
    expect(line).to_be_in_viewport()
    page.keyboard.press("Enter")
    page.get_by_label("Comment on line 64").fill("The second")

    # The first of the equal lines is now where the second was.
    api.post(f"/tasks/{task['id']}/messages", text=write("import a", "import b", *code))
    expect(page.locator(".line:has([data-new='66'])").get_by_label("Comment on line 66")).to_have_value("The second")
    page.reload()
    page.get_by_role("button", name="Save comment").click()
    expect(page.locator(".line:has([data-new='66']) .comment-text")).to_have_text("The second")

    page.locator("[data-new='66']").click()
    page.get_by_label("Comment on line 66").fill("Gone")
    api.post(f"/tasks/{task['id']}/messages", text=write(*code[:-2], "return 1", "end"))
    expect(page.get_by_text("Comment on line 66, which was: return None")).to_be_visible()
    expect(page.locator(".line .editor")).to_have_count(0)

    # In the joined scripts, an export would hide a global of the same name from the others.
    exported = page.evaluate("import(document.querySelector('[src$=\"base.js\"]').src).then(Object.keys)")
    assert (
        page.evaluate("(names) => names.filter((name) => name in Object.getOwnPropertyDescriptors(window))", exported)
        == []
    )
