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
