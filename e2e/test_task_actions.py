"""Task Actions on a desktop."""

import re

import pytest
from playwright.sync_api import expect

from e2e.checks import assert_accessible
from tests.harness import eventually, tool

URL = "/settings/task-actions/"
CHOICE = "mcp_task_agent_profile_default"
CURRENT, WORKSPACE = "Current task profile", "Workspace default profile"


def radio(page, name):
    return page.get_by_role("radio", name=name, exact=True)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def at_once(page):
    return page.get_by_role("textbox", name="Agents working at once")


def archiving(page):
    return page.get_by_role("checkbox", name="Confirm before archiving")


def status(page):
    return page.get_by_role("main").get_by_role("status")


def save(page):
    button(page, "Save changes").click()
    expect(page.get_by_role("status").filter(has_text="Changes saved")).to_be_visible()


def saved(api):
    return api.get("/user/settings")["settings"]


def open_fallback(page, name):
    page.get_by_role("region", name="Model fallback").get_by_text(name, exact=True).click()
    return page.get_by_role("group", name=f"Fallback of {name}")


def hold_next_post(page):
    """The list gets the page's next request, which then waits for the test."""
    held = []
    page.route(f"**{URL}", lambda route: held.append(route), times=1)
    return held


def wait_for(page, held):
    # Playwright runs route handlers only while it is being called.
    return eventually(lambda: page.title() and held)[0]


@pytest.mark.parametrize(("choice", "expected"), [(WORKSPACE, "Cheap"), (None, "Costly")])
def test_the_choice_decides_what_an_agents_task_runs_on(api, open_page, choice, expected):
    profiles = {name: api.profile(name, model=f"demo-{name.lower()}") for name in ("Cheap", "Costly")}
    workspace = api.workspace(default_agent_profile_id=profiles["Cheap"]["id"])
    page = open_page(URL)
    expect(radio(page, CURRENT)).to_be_checked()
    if choice:
        radio(page, choice).check()
        save(page)

    api.run(workspace, profiles["Costly"], tool("create_task", title="Child", prompt="Say hello."))

    [child] = [task for task in api.tasks(workspace) if task["title"] == "Child"]
    api.wait(child, "idle")
    [session] = api.sessions(child)
    assert session["agent_profile_id"] == profiles[expected]["id"]
    assert session["effective_model"] == profiles[expected]["model"]


def test_the_preview_follows_the_radio_and_the_workspace(api, open_page):
    workspace = api.workspace()
    page = open_page(URL)
    row = page.get_by_role("region", name="What a new task would get").get_by_role("listitem").filter(has_text="Shop")
    expect(row).to_contain_text("The creating task’s profile and model")

    radio(page, CURRENT).press("ArrowDown")
    expect(row).to_contain_text("no task would be created")
    link = row.get_by_role("link", name="Set a default profile for Shop")
    expect(link).to_have_attribute("href", f"/settings/workspaces/{workspace['id']}/")

    cheap = api.profile("Cheap", model="demo-cheap")
    api.patch(f"/workspaces/{workspace['id']}", default_agent_profile_id=cheap["id"])
    expect(row).to_contain_text("Cheap demo-cheap")
    expect(radio(page, WORKSPACE)).to_be_checked()
    expect(radio(page, WORKSPACE)).to_be_focused()
    assert saved(api)[CHOICE] == "current_task"


def test_the_fallback_form_persists(api, open_page):
    profile = api.profile("Careful", model="demo-costly")
    api.post(f"/agents/{profile['agent_id']}/probe")
    page = open_page(URL)
    row = page.get_by_role("region", name="Model fallback").get_by_role("listitem")
    expect(row).to_contain_text("Strict:")
    group = open_fallback(page, "Careful")
    picker, switch = group.get_by_role("combobox"), group.get_by_role("switch", name="Automatic fallback")

    picker.select_option("demo-cheap")
    expect(row).to_contain_text("Fallback: demo-cheap")
    switch.check()
    expect(row).to_contain_text("Automatic:")
    expect(picker).to_be_disabled()
    expect(switch).to_be_focused()
    save(page)

    page.reload()
    open_fallback(page, "Careful")
    expect(switch).to_be_checked()
    expect(picker).to_be_disabled()
    switch.uncheck()
    expect(picker).to_be_enabled()
    expect(picker).to_have_value("demo-cheap")


@pytest.mark.allow_console_errors("Failed to load resource", "htmx:", "Response Status Error")
@pytest.mark.parametrize(
    "fail", [lambda route: route.abort(), lambda route: route.fulfill(status=500)], ids=["net", "500"]
)
def test_a_failed_save_keeps_the_draft_and_what_is_newer(api, open_page, fail):
    page = open_page(URL)
    radio(page, WORKSPACE).check()
    at_once(page).fill("7")
    held = hold_next_post(page)
    button(page, "Save changes").click()
    expect(status(page)).to_have_text("Saving…")
    api.patch("/user/settings", confirm_task_archive=False)
    fail(wait_for(page, held))

    expect(archiving(page)).not_to_be_checked()
    expect(page.get_by_role("alert")).to_contain_text("Not saved.")
    expect(radio(page, WORKSPACE)).to_be_checked()
    expect(radio(page, CURRENT)).to_have_accessible_description(re.compile("^In use"))
    expect(page.get_by_text("Saved value: 4")).to_be_visible()
    assert saved(api)[CHOICE] == "current_task"

    save(page)
    expect(radio(page, WORKSPACE)).to_have_accessible_description(re.compile("^In use"))
    now = saved(api)
    assert (now[CHOICE], now["max_running_agents"], now["confirm_task_archive"]) == ("workspace_default", 7, False)


def test_what_changes_during_a_save_stays_a_draft(api, open_page):
    page = open_page(URL)
    radio(page, WORKSPACE).check()
    at_once(page).fill("7")
    held = hold_next_post(page)
    at_once(page).press("Enter")
    route = wait_for(page, held)
    radio(page, CURRENT).check()
    at_once(page).fill("8")
    route.continue_()

    expect(status(page)).to_have_text("Unsaved changes")
    expect(radio(page, CURRENT)).to_be_checked()
    expect(at_once(page)).to_have_value("8")
    expect(at_once(page)).to_be_focused()
    assert (saved(api)[CHOICE], saved(api)["max_running_agents"]) == ("workspace_default", 7)
    save(page)
    assert (saved(api)[CHOICE], saved(api)["max_running_agents"]) == ("current_task", 8)


def test_neither_a_late_answer_nor_a_double_click_hides_a_conflict(api, open_page):
    page = open_page(URL)
    held = hold_next_post(page)
    api.patch("/user/settings", max_running_agents=9)
    route = wait_for(page, held)
    at_once(page).fill("7")
    route.continue_()
    expect(page.get_by_text("Changed elsewhere to 9")).to_be_visible()
    expect(at_once(page)).to_have_value("7")

    button(page, "Save changes").dblclick()
    expect(page.get_by_role("alert")).to_contain_text("Save again to replace that.")
    assert saved(api)["max_running_agents"] == 9


@pytest.mark.parametrize(("side", "kept"), [("Keep mine", 7), ("Use theirs", 9)])
def test_two_tabs(api, open_page, side, kept):
    mine, theirs = open_page(URL), open_page(URL)
    archiving(mine).uncheck()
    at_once(mine).fill("7")
    radio(theirs, WORKSPACE).check()
    at_once(theirs).fill("9")
    save(theirs)

    expect(radio(mine, WORKSPACE)).to_be_checked()
    expect(mine.get_by_text("Changed elsewhere to 9")).to_be_visible()
    expect(archiving(mine)).not_to_be_checked()
    expect(at_once(mine)).to_have_value("7")
    assert_accessible(mine)

    button(mine, side).click()
    expect(status(mine)).to_have_text("Unsaved changes")
    expect(at_once(mine)).to_be_focused()
    save(mine)
    expect(archiving(theirs)).not_to_be_checked()
    expect(at_once(theirs)).to_have_value(str(kept))
    assert (saved(api)[CHOICE], saved(api)["max_running_agents"]) == ("workspace_default", kept)


def test_leaving_warns_until_the_draft_is_discarded(open_page):
    page = open_page(URL)
    warnings = []
    page.on("dialog", lambda dialog: (warnings.append(dialog.type), dialog.dismiss()))
    elsewhere = page.get_by_role("navigation", name="Settings").get_by_role("link", name="Access")
    radio(page, WORKSPACE).check()
    with page.expect_event("dialog"):
        elsewhere.click()

    button(page, "Discard").click()
    expect(radio(page, CURRENT)).to_be_checked()
    expect(status(page)).to_have_text("No changes")
    elsewhere.click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Access")
    assert warnings == ["beforeunload"]


def test_without_javascript(api, open_page):
    api.workspace(default_agent_profile_id=api.profile("Cheap", model="demo-cheap")["id"])
    page = open_page(URL, javascript=False)
    radio(page, WORKSPACE).check()
    expect(page.get_by_role("region", name="What a new task would get").get_by_role("list")).not_to_contain_text(
        "creating"
    )
    open_fallback(page, "Cheap").get_by_role("textbox", name="Fallback model").fill("demo-costly")
    at_once(page).fill("7")
    api.patch("/user/settings", max_running_agents=9)

    button(page, "Save changes").click()
    expect(page.get_by_role("alert")).to_contain_text("changed elsewhere to “9”")
    at_once(page).press("Enter")

    expect(page.get_by_text("Changes saved.")).to_be_visible()
    expect(page.get_by_text("Fallback: demo-costly")).to_be_visible()
    assert (saved(api)[CHOICE], saved(api)["max_running_agents"]) == ("workspace_default", 7)


def test_a_first_visit_transfers_under_50_kb(api, open_page):
    for name in ("Cheap", "Costly", "Careful"):
        api.workspace(name, default_agent_profile_id=api.profile(name)["id"])
    page = open_page(URL)
    sizes = page.evaluate("performance.getEntries().map((entry) => entry.transferSize ?? 0)")
    assert 10_000 < sum(sizes) < 50_000
