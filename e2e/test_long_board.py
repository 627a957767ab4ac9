import re

from playwright.sync_api import expect

from e2e.test_board import board_with, titles

SCROLL = "document.querySelector('[data-shown] .column-body').scrollTop"


def test_a_phone_keeps_its_place_on_a_long_board(api, open_page):
    steps, add = board_with(api, *(f"Card {number}" for number in range(27)))
    add("Lonely", "Done")
    api.patch(f"/workflow-steps/{steps['Review']}", pull_from_step_id=steps["Backlog"])  # cards now arrive last
    page = open_page(phone=360)
    page.get_by_label("Add a task to Backlog").fill("Card added")
    page.keyboard.press("Enter")
    expect(titles(page, "Backlog").last).to_have_text("Card added")
    expect(titles(page, "Backlog").last).to_be_in_viewport()
    page.locator(".card", has_text="Card 24").get_by_role("link", name="Card menu").click()
    page.get_by_role("button", name="Move down").click()
    expect(titles(page, "Backlog")).to_contain_text(["Card 25", "Card 24", "Card added"])

    page.get_by_role("searchbox").fill("lonely")
    expect(page.get_by_role("link", name="Lonely")).to_be_visible()
    page.get_by_role("searchbox").fill("card")
    card = page.get_by_role("link", name="Card 15")
    expect(card).to_be_visible()
    card.scroll_into_view_if_needed()
    scrolled = page.evaluate(SCROLL)
    assert scrolled > 0
    for go_back in (page.go_back, page.get_by_role("link", name="Back to the board").click):
        card.click()
        expect(page).to_have_url(re.compile("/tasks/"))
        go_back()
        expect(page.get_by_role("searchbox")).to_have_value("card")
        expect(card).to_be_in_viewport()
        assert page.evaluate(SCROLL) == scrolled
