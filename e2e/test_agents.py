import shlex

import pytest
from playwright.sync_api import expect

from e2e.checks import assert_accessible, assert_no_overflow, assert_touch_targets
from tests.harness import DEMO

LONG = "W" * 200


@pytest.mark.parametrize("javascript", [True, False])
def test_adding_an_agent_and_a_profile_then_editing_it(api, open_page, javascript):
    page = open_page("/settings/agents/", javascript=javascript)
    page.get_by_role("link", name="Add agent").click()
    page.get_by_label("Name").fill("Mine")
    page.get_by_label("Command").fill(shlex.join(DEMO))
    page.get_by_role("button", name="Add agent").click()
    page.get_by_role("region", name="Mine").get_by_role("link", name="Add profile").click()
    expect(page.get_by_text("up to the agent")).to_be_visible()

    page.get_by_label("Name").fill("Deep work")
    page.get_by_role("button", name="List models").click()
    page.get_by_role("combobox", name="Model", exact=True).select_option("demo-costly")
    page.get_by_role("combobox", name="Fallback model").select_option("demo-cheap")
    page.get_by_role("switch", name="Automatic fallback").check()
    page.get_by_role("button", name="Add profile").click()
    page.get_by_role("link", name="Deep work").click()
    path = "/agent-profiles/" + page.url.split("/")[-2]
    made = api.get(path)
    assert (made["model"], made["fallback_model"], made["auto_fallback"]) == ("demo-costly", "demo-cheap", True)

    page.get_by_label("Name").fill("Deeper work")
    page.get_by_role("button", name="Type an id").click()
    page.get_by_role("textbox", name="Model", exact=True).fill("demo-next")
    page.get_by_role("button", name="Pick from the list").click()
    expect(page.get_by_role("option", name="demo-next (unavailable)", selected=True)).to_be_attached()
    page.get_by_role("button", name="Save changes").click()
    expect(page.get_by_role("heading", name="Deeper work")).to_be_visible()
    assert api.get(path) == made | {"name": "Deeper work", "model": "demo-next"}


def test_a_freer_mode_is_warned_of_and_next_is_honoured(open_page):
    page = open_page("/settings/agents/new/")
    page.get_by_role("button", name="Add Demo agent (scripted)").click()
    page.goto(page.get_by_role("link", name="Add profile").last.get_attribute("href") + "?next=/settings/")
    expect(page.get_by_text("Asks before it writes a file.")).to_be_visible()
    page.get_by_role("combobox", name="Mode", exact=True).select_option("auto")
    expect(page.get_by_text("does more without asking")).to_be_visible()
    page.get_by_role("button", name="Add profile").click()
    expect(page.get_by_role("alert")).to_contain_text("The profile was not added")
    assert_accessible(page)
    page.get_by_role("textbox", name="Name").fill("Bold")
    page.keyboard.press("Enter")
    expect(page).to_have_url("/settings/")


def test_listing_disabling_and_deleting_keep_the_user_informed(api, open_page):
    profile = api.profile("Quick", model="demo-old")
    api.workspace(default_agent_profile_id=profile["id"])
    page = open_page(f"/settings/agents/profiles/{profile['id']}/")
    page.get_by_label("Name").fill("Quicker")
    page.get_by_role("button", name="List models").click()
    expect(page.get_by_role("option", name="demo-old (unavailable)", selected=True)).to_be_attached()
    page.get_by_role("switch", name="Enabled").uncheck()
    expect(page.get_by_text("Workspace “Shop”")).to_be_visible()
    page.get_by_role("button", name="Save changes").click()
    expect(page.get_by_text("Changes saved")).to_be_visible()
    assert api.get(f"/agent-profiles/{profile['id']}") == profile | {"name": "Quicker", "enabled": False}

    page.get_by_role("link", name="Delete profile").click()
    expect(page.get_by_role("dialog")).to_contain_text("Workspace “Shop”")
    assert_accessible(page)
    page.get_by_role("button", name="Delete anyway").click()
    expect(page.get_by_role("region", name="Quick agent")).to_contain_text("No profiles yet")


def test_long_names_and_a_failed_probe_on_a_small_phone(api, open_page):
    agent = api.post("/agents", name=LONG, command=[*DEMO, "--signed-out"])
    page = open_page("/settings/agents/", phone=320)
    api.post(f"/agents/{agent['id']}/profiles", name=LONG, model=LONG, mode=LONG, auto_approve=True)
    card = page.get_by_role("region", name=LONG)
    card.get_by_role("button", name="Refresh models").tap()
    expect(card.get_by_role("alert")).to_contain_text("is not signed in")
    card.get_by_text("Set-up").tap()
    for opens_editor in (False, True):
        if opens_editor:
            card.get_by_role("link", name=LONG).tap()
            expect(page.get_by_role("heading", name=LONG, level=1)).to_be_visible()
        assert_no_overflow(page)
        assert_touch_targets(page)
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            assert_accessible(page)
