import pytest
from playwright.sync_api import expect

from e2e.checks import assert_accessible, assert_no_overflow
from tests.harness import tool


@pytest.mark.parametrize("phone", [None, 360], ids=["desktop", "mobile"])
def test_a_held_task_is_approved_and_accounted_for(api, open_page, phone):
    plain, free = api.profile("Plain", model="demo-cheap"), api.profile("Free", auto_approve=True)
    page = open_page("/inbox/", phone=phone, dark=bool(phone))
    asks = tool("create_task", title="Tidy up", prompt="@say Tidied", parent_id="self", agent_profile_id=free["id"])
    parent = api.run(api.workspace(), plain, asks, title="Plan")

    held = page.get_by_role("article")
    expect(held).to_contain_text("The agent of Plan, on Plain")
    expect(held).to_contain_text("Approved automatically")
    held.get_by_text("What would be sent").click()
    expect(held.get_by_text("@say Tidied")).to_be_visible()
    page.get_by_role("switch", name="Pause all agents").click()
    expect(page.get_by_text("Your agents are paused.")).to_be_visible()
    assert_accessible(page)
    assert_no_overflow(page)

    held.get_by_role("link", name="Approve with another profile").click()
    page.get_by_role("dialog").get_by_label("Profile").select_option(plain["id"])
    page.get_by_role("dialog").get_by_role("button", name="Approve").click()
    expect(page.get_by_text("Nothing needs you")).to_be_visible()

    page.goto(f"/tasks/{parent['id']}/?tab=details")
    member = page.get_by_role("region", name="Task tree").get_by_role("listitem")
    expect(member).to_contain_text("Queued")
    page.get_by_role("button", name="Resume").click()
    expect(page.get_by_text("Your agents are paused.")).to_be_hidden()
    expect(member).to_contain_text("Plain · demo-cheap")
    expect(member).to_contain_text("Cost: $0.01")
    expect(page.get_by_text("Kandev’s report on the subtasks")).to_be_attached()
    assert_accessible(page)
    assert_no_overflow(page)
