"""Double taps and lost answers."""

import pytest
from playwright.sync_api import expect

from tests.harness import tool

LOSES_ANSWERS = pytest.mark.allow_console_errors("Failed to load resource", "htmx:")
# Presses a button, and then the next that matches in the instant that it takes this one's place.
DOUBLE_TAP = """(first, selector) => new Promise((resolve) => {
    const pressed = first.form.action;
    new MutationObserver((_, observer) => {
        const buttons = [...document.querySelectorAll(selector)];
        if (!buttons.length || buttons.some((one) => one.form.action === pressed)) return;
        observer.disconnect();
        let sent = false;
        document.addEventListener("htmx:beforeSend", () => (sent = true));
        buttons[0].click();
        resolve(sent);
    }).observe(document.body, {subtree: true, childList: true});
    const press = () => {
        if (!first.ariaDisabled) first.click();
        if (first.ariaDisabled) requestAnimationFrame(press);
    };
    press();
})"""


def lose_next_answer(page, pattern):
    def lose(route):
        route.fetch()
        route.abort()

    page.route(pattern, lose, times=1)


@LOSES_ANSWERS
def test_a_message_whose_answer_is_lost_runs_once(api, open_page):
    task = api.run(api.workspace(), api.profile("Plain"), "@say hello")
    page = open_page(f"/tasks/{task['id']}/")
    box, send = page.get_by_role("textbox", name="Message"), page.get_by_role("button", name="Send")

    def said():
        return [message["text"] for message in api.messages(task, "user")[1:]]

    for text, reloads in (("@say one", False), ("@say two", True)):
        box.fill(text)
        lose_next_answer(page, "**/send/")
        send.click()
        expect(page.locator("#toasts")).to_contain_text("cannot be reached")
        expect(page.locator("#transcript .prose").last).to_have_text(text[5:])
        if reloads:
            page.reload()
        expect(box).to_have_value(text)
        send.click()
        expect(page.locator("#toasts")).to_contain_text("had received this already")
        expect(box).to_have_value("")
    assert said() == ["@say one", "@say two"]

    # After a success the same words are a new message, and after a lost answer other words are.
    box.fill("@say two")
    send.dblclick()
    expect(box).to_have_value("")
    box.fill("@say three")
    lose_next_answer(page, "**/send/")
    send.click()
    expect(page.locator("#toasts")).to_contain_text("cannot be reached")
    box.fill("@say four")
    send.click()
    expect(box).to_have_value("")
    assert said() == ["@say one", "@say two", "@say two", "@say three", "@say four"]


@LOSES_ANSWERS
def test_quick_add_and_the_pause_switch_get_a_new_key_after_each_success(api, open_page):
    workspace = api.workspace()
    api.post("/tasks", workspace_id=workspace["id"], title="First")
    page = open_page(f"/?workspace={workspace['id']}")
    title = page.get_by_placeholder("+ Add a task")
    lose_next_answer(page, "**/tasks/add/")
    title.fill("Same")
    title.press("Enter")
    expect(page.locator("#toasts")).to_contain_text("cannot be reached")
    expect(page.locator(".card")).to_have_count(2)
    title.press("Enter")
    expect(page.locator("#toasts")).to_contain_text("had received this already")
    expect(page.locator(".card")).to_have_count(2)
    title.fill("Same")
    title.press("Enter")
    expect(page.locator(".card")).to_have_count(3)

    page.goto("/inbox/")
    switch = page.get_by_role("switch")
    for paused in (True, False, True):
        switch.click()
        expect(switch).to_be_checked(checked=paused)


def test_a_double_tap_reaches_no_row_that_slides_under_it(api, open_page):
    api.patch("/user/settings", max_running_agents=7)
    api.patch("/user/settings", confirm_task_archive=False)
    page = open_page("/settings/history/", phone=360)
    undo = page.get_by_role("button", name="Undo").first
    expect(undo).to_be_enabled()
    assert not undo.evaluate(DOUBLE_TAP, ".history button")

    profile = api.profile("Plain")
    for name in ("Shop", "Blog"):
        api.run(api.workspace(name), profile, tool("ask_user_question", question="Which?", options=["Red", "Blue"]))
    page.goto("/inbox/")
    skip = page.get_by_role("button", name="Skip")
    expect(skip).to_have_count(2)
    expect(skip.first).to_be_enabled()
    assert not skip.first.evaluate(DOUBLE_TAP, "[name=refuse]")
    expect(skip).to_have_count(1)
    skip.click()
    expect(skip).to_have_count(0)


def test_duplicate_makes_one_copy_for_a_double_tap_and_another_after_back(api, open_page):
    page = open_page(f"/settings/agents/profiles/{api.profile('Plain')['id']}/")
    duplicate = page.get_by_role("button", name="Duplicate")
    for profiles in (2, 3):
        # The first answer never shows, as when a second tap cancels it.
        duplicate.evaluate(
            "({form}) => fetch(form.action, {method: 'POST', body: new FormData(form), redirect: 'manual'})"
        )
        duplicate.click()
        expect(page.locator("#toasts")).to_contain_text("You are now editing the copy")
        assert api.get("/agent-profiles")["total"] == profiles
        page.go_back()

    # Back may also bring the page out of memory, with the key that it had. Playwright turns that off.
    key = page.locator("form[action$='/duplicate/'] [name=idempotency_key]")
    before = key.input_value()
    page.evaluate("dispatchEvent(new PageTransitionEvent('pageshow', {persisted: true}))")
    expect(key).not_to_have_value(before)


def double_click(page, button):
    """As a person does: the second click goes to whatever is then at that spot."""
    button.click(trial=True)
    box = button.bounding_box()
    spot = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.clock.set_fixed_time(0)  # so that the two count as a double click however slow the machine is
    page.mouse.click(*spot)
    return lambda: page.mouse.click(*spot)


def test_the_second_click_of_a_double_click_hits_nothing_that_the_first_put_there(api, open_page):
    profile, workspace = api.profile("Bee"), api.workspace()
    page = open_page(f"/settings/agents/profiles/{profile['id']}/")
    again = double_click(page, page.get_by_role("button", name="Duplicate"))
    expect(page.get_by_role("heading", level=1)).to_have_text("Bee (copy)")
    page.wait_for_load_state()
    again()
    page.reload()
    assert [one["name"] for one in api.get(f"/agents/{profile['agent_id']}")["profiles"]] == ["Bee", "Bee (copy)"]

    task = api.wait(api.start(workspace, profile, "@sleep 60"), "running")
    page.goto(f"{api.server.url}/tasks/{task['id']}/")
    again = double_click(page, page.get_by_role("button", name="Stop"))
    expect(page.get_by_role("button", name="Resume")).to_be_visible()
    again()
    page.reload()
    assert api.get(f"/tasks/{task['id']}")["workflow_step_id"] == workspace["steps"]["In Progress"]
