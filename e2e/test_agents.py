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
    if not javascript:
        page.get_by_role("button", name="List models").click()
    page.get_by_role("combobox", name="Model", exact=True).select_option("demo-costly")
    page.get_by_role("combobox", name="Fallback model").select_option("demo-cheap")
    page.get_by_role("switch", name="Automatic fallback").check()
    page.get_by_text("Advanced").click()
    page.get_by_role("button", name="Add secret").click()
    page.get_by_role("textbox", name="Secret").fill("TOKEN")
    page.get_by_label("Value").fill("hunter2")
    page.get_by_role("button", name="Add variable").click()
    page.get_by_role("textbox", name="Variable").fill("LEVEL")
    assert "hunter2" not in page.content()
    page.get_by_role("button", name="Add profile").click()
    page.get_by_role("link", name="Deep work").click()
    path = "/agent-profiles/" + page.url.split("/")[-2]
    made = api.get(path)
    assert (made["model"], made["fallback_model"], made["auto_fallback"]) == ("demo-costly", "demo-cheap", True)

    page.get_by_label("Name").fill("Deeper work")
    page.get_by_role("button", name="Remove LEVEL").click()
    expect(page.get_by_role("group", name="LEVEL")).to_have_count(0)
    page.get_by_label("Value").fill("hunter3")
    page.get_by_label("Flags").fill("--name 'two words'")
    page.get_by_role("button", name="Type an id").click()
    expect(page.locator("#preview")).to_contain_text("kandev.demo --name 'two words'")
    page.get_by_role("textbox", name="Model", exact=True).fill("demo-next")
    page.get_by_role("button", name="Pick from the list").click()
    expect(page.get_by_role("option", name="demo-next (unavailable)", selected=True)).to_be_attached()
    page.get_by_role("button", name="Save changes").click()
    expect(page.get_by_role("heading", name="Deeper work")).to_be_visible()
    changes = {"name": "Deeper work", "model": "demo-next", "cli_flags": ["--name", "two words"]}
    assert api.get(path) == made | changes | {"env_vars": [{"key": "TOKEN", "value": "", "secret": True}]}
    expect(page.get_by_label("Value")).to_have_value("")
    if javascript:
        page.get_by_role("button", name="Remove TOKEN").click()
        expect(page.get_by_role("group", name="TOKEN")).to_have_count(0)
        page.get_by_role("button", name="Discard").click()
        expect(page.get_by_role("group", name="TOKEN")).to_be_visible()
        expect(page.get_by_text("No changes")).to_be_attached()

    api.workspace(default_agent_profile_id=made["id"])
    page.get_by_role("link", name="Delete profile").click()
    expect(page.get_by_role("link", name="Workspace “Shop”")).to_be_visible()
    if javascript:
        assert_accessible(page)
    page.get_by_role("button", name="Delete anyway").click()
    expect(page.get_by_role("region", name="Mine")).to_contain_text("No profiles yet")


def test_long_names_and_a_failed_probe_on_a_small_phone(api, open_page):
    agent = api.post("/agents", name=LONG, command=[*DEMO, "--signed-out"])
    page = open_page("/settings/agents/", phone=320)
    fields = {"auto_approve": True, "cli_flags": [LONG], "env_vars": [{"key": LONG, "secret": True}]}
    api.post(f"/agents/{agent['id']}/profiles", name=LONG, model=LONG, mode=LONG, **fields)
    card = page.get_by_role("region", name=LONG)
    card.get_by_role("button", name="Refresh models").tap()
    expect(card.get_by_role("alert")).to_contain_text("Not signed in")
    card.get_by_text("Set-up").tap()
    for opens_editor in (False, True):
        if opens_editor:
            card.get_by_role("link", name=LONG).tap()
            expect(page.get_by_role("heading", name=LONG, level=1)).to_be_visible()
        assert_no_overflow(page)
        assert_touch_targets(page)
        assert_accessible(page)
