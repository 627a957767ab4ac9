"""The main job, with no pointer. Focus is never placed: it gets everywhere by Tab."""

from pathlib import Path

from playwright.sync_api import expect

from kandev.git.command import git

MOST_TABS = 40
HAS_FOCUS = "(element) => element === document.activeElement"
# A card's link draws its ring around the whole card.
RING = "(element) => [null, '::after'].some((part) => getComputedStyle(element, part).outlineStyle !== 'none')"


def tab_to(control):
    expect(control).to_be_visible()
    for _ in range(MOST_TABS):
        if control.evaluate(HAS_FOCUS):
            break
        control.page.keyboard.press("Tab")
    expect(control).to_be_focused()
    expect(control).to_be_in_viewport()
    assert control.evaluate(RING), f"Nothing shows that {control} has the focus"


def press(control):
    tab_to(control)
    expect(control).to_be_enabled()
    control.page.keyboard.press("Enter")


def test_a_task_is_written_started_allowed_read_and_merged(api, open_page):
    workspace = api.workspace(default_agent_profile_id=api.profile("Careful")["id"])
    page = open_page()
    keys = page.keyboard

    keys.press("n")
    expect(page.get_by_role("dialog").get_by_label("Title")).to_be_focused()
    keys.type("Add a price")
    tab_to(page.get_by_role("textbox", name="Prompt"))
    keys.type("@write price.py RATE = 20")
    press(page.get_by_role("button", name="Add to Backlog"))

    press(page.get_by_role("link", name="Add a price", exact=True))
    press(page.locator("#task-status").get_by_role("button", name="Start"))
    press(page.get_by_role("button", name="Allow", exact=True))
    expect(page.get_by_role("button", name="Review", exact=True)).to_have_attribute("aria-current", "step")

    press(page.locator("#changed").get_by_role("link", name="price.py"))
    diff = page.get_by_role("group", name="Diff of price.py")
    tab_to(diff)
    expect(diff).to_contain_text("RATE = 20")

    press(page.get_by_role("link", name="Merge", exact=True))
    press(page.get_by_role("button", name="Merge into main"))
    expect(page.get_by_text("Nothing has changed since.")).to_be_visible()
    assert git(Path(workspace["repository"]["local_path"]), "show", "main:price.py") == "RATE = 20"
