import pytest
from playwright.sync_api import expect

from e2e.checks import assert_accessible, assert_no_overflow, assert_touch_targets
from e2e.dragging import drag


def board_with(api, *titles):
    """Cards in the first step, from the top down. Returns the steps by name, and a way to add another card."""
    workspace = api.workspace()
    workflow = api.get(f"/workspaces/{workspace['id']}/workflows")["workflows"][0]
    steps = {step["name"]: step["id"] for step in workflow["steps"]}

    def add(title, step="Backlog"):
        return api.post("/tasks", workspace_id=workspace["id"], workflow_step_id=steps[step], title=title)

    for title in reversed(titles):
        add(title)
    return steps, add


def titles(page, step):
    return page.get_by_role("region", name=step).locator(".card > a:first-child")


@pytest.mark.allow_console_errors(r"\b409\b", "htmx:(afterRequest|sendAbort)")
def test_cards_are_added_dragged_and_found_on_a_desktop(api, open_page):
    steps, add = board_with(api, "Alpha")
    api.patch(f"/workflow-steps/{steps['Review']}", wip_limit=1)
    page = open_page()
    page.wait_for_selector("body[data-connected]")
    page.get_by_label("Add a task to Backlog").click()
    page.keyboard.type("Beta\nnjm/?\n")
    expect(titles(page, "Backlog")).to_have_text(["njm/?", "Beta", "Alpha"])

    def another_card_arrives():
        with page.expect_response(lambda response: response.url == page.url):
            add("Late", "Done")

    drag(page, "njm/?", "Backlog", meanwhile=another_card_arrives)
    expect(titles(page, "Done")).to_have_text(["Late"])
    expect(titles(page, "Backlog")).to_have_text(["Beta", "Alpha", "njm/?"])
    drag(page, "Beta", "Review")
    expect(page.get_by_role("region", name="Review")).to_contain_text("1 / 1")
    drag(page, "Alpha", "Review")
    expect(page.locator("#toasts")).to_contain_text("WIP limit of 1")
    expect(titles(page, "Backlog")).to_have_text(["Alpha", "njm/?"])

    page.reload()
    page.keyboard.type("jm")
    expect(page.get_by_role("button", name="Move to Review")).to_contain_text("Full")
    assert_accessible(page)
    page.get_by_role("button", name="Move to Done").press("Enter")
    expect(titles(page, "Done")).to_have_text(["Alpha", "Late"])
    expect(titles(page, "Done").first).to_be_focused()

    page.keyboard.type("/late")
    expect(page.locator(".card")).to_have_count(1)
    page.reload()
    expect(page.get_by_role("searchbox")).to_have_value("late")
    page.keyboard.press("?")
    page.get_by_role("switch", name="Use shortcuts").uncheck()
    page.reload()
    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).not_to_be_focused()


@pytest.mark.allow_console_errors("ERR_INTERNET_DISCONNECTED", "htmx:(afterRequest|sendError)")
def test_a_long_column_and_the_card_menu_on_a_phone(api, open_page):
    board_with(api, *(f"Card {number}" for number in range(27)))
    page = open_page(phone=360, dark=True)
    assert_no_overflow(page)
    assert_touch_targets(page)
    page.get_by_role("link", name="Show more (2 left)").tap()
    expect(titles(page, "Backlog")).to_have_count(27)

    page.get_by_role("link", name="Card menu").last.tap()
    expect(page.get_by_role("dialog", name="Card 26")).to_be_visible()
    assert_touch_targets(page)
    page.get_by_role("button", name="Archive").tap()
    page.get_by_role("dialog", name="Archive this task?").get_by_role("button", name="Archive").tap()
    expect(titles(page, "Backlog")).to_have_count(26)
    expect(titles(page, "Backlog").last).to_be_focused()
    page.get_by_role("button", name="Undo").tap()
    expect(titles(page, "Backlog")).to_have_count(27)
    expect(page.locator("#toasts")).to_contain_text("“Card 26” is back in Backlog.")

    page.context.set_offline(True)
    page.get_by_role("link", name="New task").tap()
    expect(page.locator("#toasts")).to_contain_text("Kandev cannot be reached")
    page.context.set_offline(False)
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(page.locator("#toasts")).to_be_empty()

    workflow = api.get(f"/workspaces/{api.get('/workspaces')['workspaces'][0]['id']}/workflows")["workflows"][0]
    for name in ("Approve", "Build"):
        api.post(f"/workflows/{workflow['id']}/steps", name=name)
    tabs = page.get_by_role("navigation", name="Steps").get_by_role("link")
    expect(tabs).to_have_count(6)
    expect(tabs.last).to_be_in_viewport(ratio=1)
    page.set_viewport_size({"width": 1280, "height": 800})
    expect(page.locator(".column").last).to_be_in_viewport(ratio=1)


def test_a_change_during_the_first_refresh_is_not_lost(api, open_page):
    _, add = board_with(api, "Alpha")
    page = open_page()
    page.wait_for_selector("body[data-connected]")
    held = []
    page.route(page.url, lambda route: held.append((route, route.fetch())), times=1)
    add("Beta")
    while not held:
        page.evaluate("new Promise(requestAnimationFrame)")
    page.evaluate("board.addEventListener('live', () => (window.woken = true))")
    add("Gamma")
    page.wait_for_function("() => window.woken")
    [(route, response)] = held
    route.fulfill(response=response)
    expect(titles(page, "Backlog")).to_have_count(3)
