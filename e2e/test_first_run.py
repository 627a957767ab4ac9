from pathlib import Path

import pytest
from playwright.sync_api import expect

from e2e.checks import assert_accessible, assert_no_overflow
from kandev.git.repository import create_repository


def check(page):
    assert_accessible(page)
    assert_no_overflow(page)


@pytest.mark.parametrize(("phone", "dark"), [(None, False), (320, True)])
def test_the_sample_project_plays_the_story(open_page, phone, dark):
    page = open_page(phone=phone, dark=dark)
    expect(page.get_by_text("npm install -g opencode-ai")).to_be_visible()
    page.get_by_role("button", name="Try it on a sample project").click()
    expect(page.get_by_text("because it is this task's profile")).to_be_visible()
    expect(page.get_by_text('+DISCOUNTS = {"WELCOME10": 10}')).to_be_visible()
    expect(page.locator(".is-user.is-queued")).to_be_attached()
    expect(page.get_by_text("Permission needed:")).to_be_in_viewport(ratio=1)
    assert_no_overflow(page)
    page.locator("#scroller").evaluate("scroller => scroller.scrollBy(0, -60)")
    page.get_by_role("button", name="Allow", exact=True).click()
    expect(page.locator("[data-verdict='Allowed by owner']")).to_be_visible()
    expect(page.get_by_text("shows how its model was chosen.")).to_be_in_viewport()
    if phone:
        page.get_by_role("link", name="Details").click()
    page.get_by_role("region", name="Task tree").get_by_role("link", name="Review the discount's edge cases").click()
    expect(page.get_by_text("I'm running on demo-costly")).to_be_visible()
    if phone:
        page.get_by_role("link", name="Details").click()
    why = page.get_by_role("region", name="Why this profile?")
    expect(why).to_contain_text("Current task profile")
    expect(why).to_contain_text("Costly demo · demo-costly")
    check(page)
    page.get_by_role("link", name="Board", exact=True).click()
    expect(page.get_by_role("listitem").filter(has_text="edge cases")).to_contain_text("Made by an agent")
    assert_no_overflow(page)


@pytest.mark.parametrize("javascript", [True, False])
def test_from_an_empty_board_to_a_running_card(open_page, api, tmp_path, javascript):
    api.profile("Careful", mode="auto")
    page = open_page(javascript=javascript)
    page.get_by_label("Repository folder").fill(str(tmp_path))
    page.get_by_role("button", name="Add repository").click()
    expect(page.get_by_text("is not a git repository")).to_be_visible()
    assert api.get("/workspaces")["total"] == 0

    create_repository(tmp_path, {"README.md": "Hello"})
    page.get_by_role("button", name="Add repository").click()
    page.get_by_role("link", name="Write your first card").click()
    page.get_by_label("Title").fill("Say <b>hello</b>")
    page.get_by_label("Prompt").fill("@write hello.txt Hello\n@say Written")
    page.get_by_role("combobox", name="Profile").select_option("")
    page.get_by_role("button", name="Start task").click()
    expect(page.get_by_text("No profile is set on the step")).to_be_visible()
    page.get_by_role("combobox", name="Profile").select_option(label="Careful · default model")
    page.get_by_role("button", name="Start task").click()
    expect(page.get_by_role("heading", name="Say <b>hello</b>")).to_be_visible()
    task = api.wait({"id": page.url.split("/")[-2]})
    assert (Path(task["worktree_path"]) / "hello.txt").exists()
    assert api.get("/workspaces")["workspaces"][0]["default_agent_profile_id"] == task["agent_profile_id"]


def test_a_refused_model_is_fixed_and_retried(open_page, api):
    profile = api.profile("Strict", model="gone")
    task = api.run(api.workspace(), profile, "@say It ran")
    page = open_page(f"/tasks/{task['id']}/")
    board = open_page()
    page.get_by_role("link", name="Edit the profile").click()
    page.get_by_role("textbox", name="Fallback model").fill("demo-cheap")
    page.get_by_role("button", name="Save changes").click()
    page.locator("#save-bar").get_by_role("link", name="Back to the task").click()
    page.get_by_role("button", name="Retry").click()
    expect(page.get_by_text("It ran", exact=True)).to_be_visible()
    expect(page.get_by_text("The profile's fallback, “demo-cheap”, runs instead.")).to_be_visible()
    expect(board.get_by_role("region", name="Review").get_by_role("listitem")).to_contain_text("Fallback model")


def test_long_names_fit_a_narrow_phone_and_a_task_moves_and_archives_by_touch(open_page, api):
    long = "W" * 200
    workspace = api.workspace(long)
    task = api.run(workspace, api.profile(long[:190], model=long, auto_fallback=True), f"@say {long}", title=long)
    page = open_page(phone=320)
    assert_no_overflow(page)
    page.get_by_role("listitem").get_by_role("link").first.tap()
    expect(page.get_by_label("Message", exact=True)).to_be_visible()
    assert_no_overflow(page)
    page.get_by_label("More actions").tap()
    check(page)
    page.get_by_role("button", name="Move to Done").tap()
    expect(page.get_by_text("Done ·")).to_be_visible()
    page.get_by_label("More actions").tap()
    page.get_by_role("button", name="Archive").tap()
    expect(page.get_by_role("dialog")).to_be_visible()
    check(page)
    page.get_by_role("dialog").get_by_role("button", name="Archive").tap()
    expect(page.get_by_role("button", name="Unarchive")).to_be_visible()
    assert api.get(f"/tasks/{task['id']}")["archived"]
