import pytest
from playwright.sync_api import expect

from e2e.checks import assert_accessible, assert_no_overflow, assert_touch_targets
from tests.frames import DETAILS, chunk, claude, cursor_call, cursor_end, cursor_task, update
from tests.harness import eventually

INSIDE = claude(parentToolUseId="t1")


@pytest.mark.parametrize("phone", [None, 320], ids=["desktop", "mobile"])
def test_a_subagents_card_fills_in_live(api, open_page, phone):
    def allow():
        request = eventually(lambda: [one for one in api.messages(task, "permission") if one["status"] == "open"])[0]
        api.post(f"/messages/{request['id']}/answer", allow=True)

    result = [{"type": "content", "content": {"type": "text", "text": "There are **two** parsers."}}]
    task = api.run(
        api.workspace(),
        api.profile("Delegating"),
        cursor_call(),
        "@run first pause",
        cursor_task(**DETAILS),
        update("tool_call", toolCallId="c1", title="Read src/json.py", kind="read", status="completed", **INSIDE),
        "@run second pause",
        chunk("Found <b>both</b>.", **INSIDE),
        cursor_end(isBackground=True),
        update("tool_call_update", toolCallId="t1", content=result),
    )
    page = open_page(f"/tasks/{task['id']}/", phone=phone, dark=bool(phone))
    card = page.get_by_role("group", name="Subagent")
    expect(card.locator(".chip")).to_have_text(["Running"])

    allow()
    facts = ["Model composer-2.5-fast", "Took 41 ms", "ID a-7"]
    expect(card.locator(".chip")).to_have_text(["Running", *facts])
    expect(card).to_contain_text("List the parsers")
    expect(card.get_by_text(DETAILS["prompt"])).to_be_hidden()
    card.get_by_text("Prompt", exact=True).click()
    card.get_by_text("1 step").click()
    expect(card.get_by_text("Read src/json.py")).to_be_visible()

    allow()
    expect(card.locator(".chip")).to_have_text(["Completed", "Background", *facts])
    expect(card.get_by_text("Found <b>both</b>.")).to_be_visible()
    expect(card.get_by_text(DETAILS["prompt"])).to_be_visible()
    card.get_by_text("Result", exact=True).click()
    expect(card.get_by_text("There are two parsers.")).to_be_visible()
    assert_accessible(page)
    assert_no_overflow(page)
    if phone:
        assert_touch_targets(page)

    page.goto(f"/messages/{api.messages(task, 'subagent')[0]['id']}/subagent/")
    expect(page.get_by_role("main").get_by_role("heading")).to_have_text(
        ["List the parsers", "Prompt", "Steps", "Result"]
    )
