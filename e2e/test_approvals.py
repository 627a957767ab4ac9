import json

import pytest
from playwright.sync_api import expect

from e2e.checks import assert_accessible, assert_no_overflow
from e2e.dragging import drag
from tests.harness import eventually, tool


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


def test_a_retry_and_a_drag_lead_to_the_approval(api, open_page):
    plain, free = api.profile("Plain"), api.profile("Free", auto_approve=True)
    gains = tool("update_task", task_id="self", agent_profile_id=free["id"])
    task = api.run(api.workspace(), plain, gains, "@fail It broke", title="Tidy up")
    page = open_page("/inbox/")
    see_why = page.locator("#toasts").get_by_role("link", name="See why")

    page.get_by_role("button", name="Retry").click()
    expect(page.locator("#toasts")).to_contain_text("“Tidy up” has not started: it needs your approval first.")
    expect(page.get_by_role("article")).to_contain_text("Approved automatically")
    assert_accessible(page)
    see_why.click()
    page.locator("#task-status").get_by_role("button", name="Reject").click()
    expect(page.locator("#task-head")).to_contain_text("Rejected")

    page.goto("/")
    expect(page.locator(".card")).to_contain_text("Rejected")
    for step in ("Backlog", "In Progress"):
        drag(page, "Tidy up", step)
        expect(page.get_by_role("region", name=step).locator(".count")).to_have_text("1")
    see_why.click()
    expect(page.get_by_text("This task waits for your approval.")).to_be_visible()
    assert len(api.get(f"/tasks/{task['id']}/turns")["turns"]) == 1


def test_the_open_inbox_gets_further_requests_of_the_same_session(api, open_page):
    # The agent does not wait for this one, so the task needs the user from here to the end.
    call = {"toolCallId": "first", "title": "Edit first.txt", "kind": "edit"}
    params = {"toolCall": call, "options": [{"optionId": "yes", "name": "Yes", "kind": "allow_once"}]}
    first = json.dumps({"jsonrpc": "2.0", "id": "first", "method": "session/request_permission", "params": params})
    task = api.run(api.workspace(), api.profile("Plain"), f"@raw {first}", "@write b.txt two", "@write c.txt three")
    eventually(lambda: len(api.messages(task, "permission")) == 2)
    page = open_page("/inbox/")
    page.wait_for_selector("body[data-connected]")

    api.post(f"/messages/{api.messages(task, 'permission')[1]['id']}/answer", allow=True)

    expect(page.get_by_role("article")).to_contain_text("c.txt")
    expect(page.get_by_role("article")).to_contain_text("first.txt")
    expect(page.get_by_role("button", name="Allow", exact=True)).to_have_count(2)
    expect(page).to_have_title("(1) Inbox · Kandev")
