"""Drags a card on the board."""

from playwright.sync_api import expect


def drag(page, title, step, *, meanwhile=lambda: None):
    """To the end of that column."""
    page.get_by_role("link", name=title, exact=True).hover()
    page.mouse.down()
    box = page.get_by_role("region", name=step).bounding_box()
    page.mouse.move(box["x"] + 50, box["y"] + box["height"] - 30, steps=3)
    expect(page.locator(".drop-last")).to_have_count(1)
    meanwhile()
    page.mouse.up()
