import base64

from playwright.sync_api import expect

from e2e.checks import assert_accessible, assert_no_overflow, assert_touch_targets
from tests.harness import eventually, script, tool

PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
WIDE = "x" * 300
# Presses Allow, and then the next request's in the instant that it takes this one's place.
DOUBLE_TAP = """(first) => new Promise((resolve, reject) => {
    setTimeout(reject, 15000, new Error("No other request took its place"));
    const answered = first.form.action;
    new MutationObserver((_, observer) => {
        const next = document.querySelector("[name=allow]");
        if (!next || next.form.action === answered) return;
        observer.disconnect();
        next.click();
        resolve(next.ariaDisabled);
    }).observe(document.body, {subtree: true, childList: true});
    // A press is ignored if the button has only just moved.
    const press = () => {
        if (!first.ariaDisabled) first.click();
        if (first.ariaDisabled) requestAnimationFrame(press);
    };
    press();
})"""


def test_a_day_on_the_task_page(open_page, api):
    hostile = r"@say <script>alert(1)</script> ![x](http://127.0.0.1:1/x.png)\n\n```python\ndef f(): pass\n```"
    task = api.run(api.workspace(), api.profile("Plain"), *["@read README.md"] * 4, hostile, "@write a.txt one")
    page = open_page(f"/tasks/{task['id']}/")
    box = page.get_by_label("Message", exact=True)
    expect(page.locator(".prose")).to_contain_text("<script>alert(1)</script>")
    expect(page.locator(".prose img")).to_have_count(0)
    expect(page.locator(".prose .t-k").first).to_have_text("def")
    page.get_by_role("button", name="4 tool calls").click()
    page.locator(".in-run summary").first.click()
    expect(page.locator(".in-run .call-detail")).to_be_visible()

    box.fill("@say never")
    box.press("Control+Enter")
    page.get_by_role("button", name="Remove").click()
    expect(page.get_by_text("@say never")).to_be_hidden()
    box.fill("A draft")
    page.reload()
    page.get_by_role("button", name="Allow for this session").click()
    expect(page.get_by_role("button", name="Review", exact=True)).to_have_attribute("aria-current", "step")
    expect(box).to_have_value("A draft")

    box.fill("/")
    expect(page.get_by_role("option")).to_have_count(2)
    assert_accessible(page)
    second = page.get_by_role("option").nth(1).evaluate("option => option.firstChild.data")
    box.press("ArrowDown")
    box.press("Enter")
    expect(box).to_have_value(f"{second} ")

    page.get_by_role("link", name="Switch model or mode").click()
    page.get_by_role("combobox", name="Model").select_option("demo-costly")
    page.get_by_role("button", name="Switch").click()
    page.get_by_label("Attach images").set_input_files({"name": "a.png", "mimeType": "image/png", "buffer": PIXEL})
    expect(page.get_by_role("button", name="Remove a.png")).to_be_visible()
    box.fill("@model")
    page.get_by_role("button", name="Send").click()
    expect(page.get_by_text("I run on demo-costly.")).to_be_visible()
    expect(page.locator(".is-user .hint").last).to_contain_text("To Plain · demo-costly · $")
    expect(page.get_by_role("img", name="Attached image 1")).to_be_visible()
    expect(page.get_by_role("button", name="Remove a.png")).to_be_hidden()
    assert_accessible(page)


def test_a_long_transcript_loads_on_demand_and_loses_nothing_over_a_gap(open_page, api):
    task = api.run(api.workspace(), api.profile("Plain"), *(f"@say Line {number}." for number in range(70)))
    page = open_page(f"/tasks/{task['id']}/")
    expect(page.get_by_text("Line 69.", exact=True)).to_be_in_viewport()
    expect(page.get_by_text("Line 0.", exact=True)).to_have_count(0)
    page.get_by_role("link", name="Show earlier messages").click()
    reading = page.get_by_text("Line 10.", exact=True)
    reading.scroll_into_view_if_needed()
    top = reading.bounding_box()["y"]

    def hide(hidden):
        page.evaluate("value => Object.defineProperty(document, 'hidden', {value, configurable: true})", hidden)
        page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")

    api.post(f"/tasks/{task['id']}/messages", text=script("@stream 200 200", "@say The end."))
    eventually(lambda: "20 " in api.said(task))
    hide(True)
    api.wait(task)
    hide(False)
    expect(page.get_by_text("The end.", exact=True)).to_have_count(1)
    expect(page.locator(".is-agent").nth(70)).to_have_text(" ".join(map(str, range(200))))
    assert abs(reading.bounding_box()["y"] - top) < 2


def test_the_inbox_is_answered_with_one_thumb(open_page, api):
    page = open_page(phone=320, dark=True)
    profile = api.profile("Plain")
    writing = api.run(api.workspace("Shop"), profile, f"@write a.txt {WIDE}", f"@say ```\\n{WIDE}\\n```", title="Write")
    asking = api.run(
        api.workspace("Blog"), profile, tool("ask_user_question", question="Which?", options=["Red", WIDE])
    )
    expect(page).to_have_title("(2) Welcome · Kandev")
    page.get_by_role("link", name="Inbox").tap()
    expect(page.get_by_text(f"+{WIDE}")).to_be_visible()
    assert_accessible(page)
    assert_no_overflow(page)
    assert_touch_targets(page)

    page.get_by_role("radio", name="Red").tap()
    later = api.run(api.workspace("Docs"), profile, "@write b.txt one", "@write c.txt two")
    allow = page.get_by_role("button", name="Allow", exact=True)

    def tap_twice():
        expect(allow.first).to_be_enabled()
        expect(allow.last).to_be_enabled()
        assert allow.first.evaluate(DOUBLE_TAP) == "true"
        expect(allow).to_be_enabled()

    expect(allow).to_have_count(2)
    tap_twice()
    expect(page).to_have_title("(2) Inbox · Kandev")
    expect(page.get_by_role("article").last).to_contain_text("b.txt")
    page.get_by_role("button", name="Answer").tap()
    expect(page.get_by_role("article")).to_have_count(1)
    assert api.messages(asking, "user")[-1]["text"].endswith("My answer: Red")

    page.goto(f"/tasks/{later['id']}/")
    tap_twice()
    assert [request["status"] for request in api.messages(later, "permission")] == ["answered", "open"]
    allow.tap()
    api.wait(later, "idle")

    page.goto(f"/tasks/{writing['id']}/")
    expect(page.locator(".prose pre")).to_have_text(WIDE)
    assert_accessible(page)
    assert_no_overflow(page)
    assert_touch_targets(page)
