"""What was typed, pasted or attached survives a reload, a failed request and a new sign-in."""

import pytest
from playwright.sync_api import expect

from e2e.checks import assert_accessible, assert_no_overflow, assert_touch_targets
from e2e.test_conversation import PIXEL
from tests.harness import tool

pytestmark = pytest.mark.allow_console_errors("Failed to load resource", "htmx:", "Error Code 40[13]")

LINKS = """
from kandev.accounts.credentials import issue_link
from kandev.accounts.models import User
print(*map(issue_link, [User.objects.create_superuser("ada"), User.objects.get(username="owner")]))
"""
# Pastes text with a large picture of it, and presses Send before the picture has been scaled down.
PASTE_AND_SEND = """(box, bytes) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", "A table");
    clipboardData.items.add(new File([new Uint8Array(bytes), new Uint8Array(2e6)], "b.png", {type: "image/png"}));
    const inserts = box.dispatchEvent(new ClipboardEvent("paste", {clipboardData, bubbles: true, cancelable: true}));
    box.form.requestSubmit();
    return inserts;
}"""
STORED_FILES = "import(document.querySelector('[src$=\"composer.js\"]').src.replace('composer', 'stored-files'))"


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def stored(page):
    return page.evaluate("JSON.stringify([localStorage, sessionStorage])")


def usable(page):
    assert_accessible(page)
    assert_no_overflow(page)
    assert_touch_targets(page)


def test_on_the_board(api, open_page):
    workspace = api.workspace()
    task = api.post(
        "/tasks", workspace_id=workspace["id"], workflow_step_id=workspace["steps"]["Backlog"], title="First"
    )
    page = open_page(f"/?workspace={workspace['id']}&step={workspace['steps']['Backlog']}", phone=320)
    quick, title = page.get_by_placeholder("+ Add a task"), page.get_by_label("Title")
    page.get_by_role("link", name="New task").click()
    page.get_by_label("Prompt").fill("A long prompt")
    page.keyboard.press("Escape")

    held = []
    page.route("**/tasks/add/", lambda route: held.append(route), times=1)
    for typed in ("One", "Two"):
        quick.fill(typed)
        quick.press("Enter")
    quick.fill("Three")
    page.route("**/tasks/add/", lambda route: route.abort(), times=1)
    held[0].fetch()  # only its answer is lost
    held[0].abort()
    expect(page.get_by_text("Not added: ")).to_have_count(2)
    page.reload()
    expect(quick).to_have_value("Three")
    usable(page)
    for typed in ("One", "Two"):
        button(page, f"Try again: {typed}").click()
    expect(page.locator(".card")).to_have_count(3)
    assert sorted(one["title"] for one in api.get(f"/workspaces/{workspace['id']}/tasks")["tasks"]) == [
        "First",
        "One",
        "Two",
    ]

    page.get_by_role("link", name="New task").click()
    expect(page.get_by_label("Prompt")).to_have_value("A long prompt")
    usable(page)
    button(page, "Add to Backlog").press("Enter")
    expect(page.get_by_text("Give the task a title.")).to_be_visible()
    assert "A long prompt" in stored(page)
    page.get_by_label("Prompt").fill("long " * 50)
    for field, keys in ((page.get_by_label("Prompt"), "ac"), (title, "v")):
        for key in keys:
            field.press(f"ControlOrMeta+{key}")
    expect(title).to_have_value("long " * 50)
    title.fill("Four")
    button(page, "Add to Backlog").press("Enter")
    expect(page.locator(".card")).to_have_count(4)
    assert "long" not in stored(page)

    # A plain form, whose draft is older than the saved value.
    edit = f"/tasks/{task['id']}/edit/"
    page.goto(edit)
    title.fill("Mine")
    api.patch(f"/tasks/{task['id']}", title="Theirs")
    page.reload()
    expect(page.get_by_text("“Title” was changed elsewhere since.")).to_be_visible()
    button(page, "Discard").click()
    expect(title).to_have_value("Theirs")
    assert "Mine" not in stored(page)
    title.fill("Mine")
    api.patch(f"/tasks/{task['id']}", title="Theirs again")
    page.reload()
    button(page, "Save").press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("changed elsewhere to “Theirs again”")
    button(page, "Save").press("Enter")
    expect(page.get_by_role("heading", name="Mine")).to_be_visible()
    page.wait_for_load_state()
    assert "Mine" not in stored(page)


def test_on_a_task(api, open_page):
    questions = [tool("ask_user_question", question=text, options=["Red", "Blue"]) for text in ("A?", "B?", "C?")]
    task = api.run(api.workspace(), api.profile("Trusted", auto_approve=True), "@write a.py one\\ntwo", *questions)
    address = f"/tasks/{task['id']}/"
    page = open_page("/inbox/")
    answers = page.get_by_label("Or answer in your own words")
    for number, typed in enumerate(["First", "Second", "Third"]):
        answers.nth(number).fill(typed)
    page.get_by_role("radio", name="Blue").nth(1).check()
    button(page, "Answer").first.click()
    expect(page.get_by_text("A?")).to_be_hidden()
    api.wait(task, "needs_input")
    expect(answers.first).to_have_value("Second")
    page.goto(address)
    expect(page.get_by_role("radio", name="Blue").first).to_be_checked()
    button(page, "Answer").first.click()
    expect(page.get_by_text("Blue; Second").first).to_be_visible()
    answers.fill("Third, at length")
    api.post(f"/tasks/{task['id']}/stop")
    expect(page.get_by_label("Unsent text")).to_have_value("Third, at length")
    assert_accessible(page)
    button(page, "Discard").click()
    expect(page.get_by_label("Unsent text")).to_be_hidden()

    box = page.get_by_label("Message", exact=True)
    box.fill("@say Seen")
    page.get_by_label("Attach images").set_input_files({"name": "a.png", "mimeType": "image/png", "buffer": PIXEL})
    page.locator("#changed").get_by_role("link", name="a.py").click()
    page.locator(".line", has_text="two").locator("[data-new]").click()
    page.get_by_label("Comment on line 2").fill("Why two?")
    page.reload()
    expect(page.locator(".line", has_text="two").get_by_role("textbox")).to_have_value("Why two?")
    button(page, "Save comment").click()
    button(page, "Edit comment").click()
    page.get_by_role("textbox", name="Comment").fill("Never mind")
    page.reload()
    expect(page.get_by_role("textbox", name="Comment")).to_have_value("Never mind")
    button(page, "Cancel").click()
    assert "Why two?" not in stored(page)

    page.goto(address)
    expect(button(page, "Remove a.png")).to_be_visible()
    assert box.evaluate(PASTE_AND_SEND, list(PIXEL))
    expect(page.get_by_role("img", name="Attached image")).to_have_count(2)
    expect(box).to_have_value("")
    expect(button(page, "Remove a.png")).to_be_hidden()
    assert page.evaluate(f"{STORED_FILES}.then((files) => files.loadFiles(location.pathname))") == []
    assert "Seen" not in stored(page)

    # A draft that two tabs show leaves both when one sends it.
    box.fill("@say Once")
    other = page.context.new_page()
    other.goto(address)
    other.get_by_label("Message", exact=True).press("ControlOrMeta+Enter")
    expect(box).to_have_value("")

    page.route("**/tasks/**", lambda route: route.abort() if route.request.method == "POST" else route.continue_())
    box.fill("@say Unanswered")
    box.press("ControlOrMeta+Enter")
    expect(page.get_by_text("Kandev cannot be reached")).to_be_visible()
    page.reload()
    expect(page.get_by_text("may have been sent already")).to_be_visible()


def test_in_the_settings_and_across_sign_ins(server, api, open_page):
    profile = api.profile("Plain")
    address, record = f"/settings/agents/profiles/{profile['id']}/", f"/agent-profiles/{profile['id']}"
    page = open_page("/settings/notifications/")
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_label("Apprise URL").fill("json://127.0.0.1/hunter2")
    page.get_by_label("Name (optional)").fill("My phone")
    page.goto(address)
    name = page.locator("#id_name")
    name.fill("Mine")
    page.get_by_text("Advanced").click()
    button(page, "Add secret").click()
    page.get_by_placeholder("API_KEY").fill("TOKEN")
    page.locator("[type=password]").fill("hunter2")
    assert "My phone" in stored(page)
    assert "hunter2" not in stored(page)

    api.patch(record, name="Theirs")
    page.reload()
    expect(page.get_by_text("Secrets are not kept")).to_be_visible()
    expect(page.get_by_text("Changed elsewhere to Theirs")).to_be_visible()
    expect(page.get_by_role("textbox", name="Secret")).to_have_value("TOKEN")
    button(page, "Keep mine").click()
    expect(button(page, "Keep mine")).to_be_hidden()

    other = page.context.new_page()
    other.goto(address)
    expect(button(other, "Bring them here")).to_be_visible()
    expect(other.get_by_label("Name", exact=True)).to_have_value("Theirs")
    adas_link, owners_link = server.python(LINKS).split()
    other.goto(adas_link)
    other.wait_for_url("/")
    other.goto("/settings/notifications/")
    expect(other.get_by_label("Name (optional)")).to_have_value("")
    name.press("Enter")
    expect(page.locator("#save-alert")).to_contain_text("Someone else has signed in")
    expect(page.get_by_role("heading", name="This page was another user’s")).to_be_visible()
    expect(page.get_by_role("textbox")).to_have_count(0)

    page.context.clear_cookies()
    other.goto("/settings/notifications/")
    other.goto(owners_link)
    expect(other.get_by_label("Name (optional)")).to_have_value("My phone")
    expect(name).to_be_visible()
    name.press("Enter")
    expect(page.locator("#save-status")).to_have_text("Changes saved")
    assert api.get(record)["name"] == "Mine"
    assert "Mine" not in stored(page)

    # The oldest drafts give way to a new one, and none outlives its month.
    page.evaluate("""for (const days of [1, 2, 3, 31]) localStorage[`unsent:x:${days}`] =
        JSON.stringify({at: Date.now() - days * 864e5, data: "x".repeat(days > 30 ? 1 : 8e5)})""")
    page.reload()
    assert page.evaluate("Object.keys(localStorage).filter((key) => key.includes(':x:')).sort()") == [
        "unsent:x:1",
        "unsent:x:2",
    ]


def test_a_new_profile_keeps_its_variables(api, open_page):
    agent = api.profile("Plain")["agent_id"]
    address = f"/settings/agents/{agent}/profiles/new/"
    page = open_page(address)
    page.locator("#id_name").fill("Mine")
    page.get_by_text("Advanced").click()
    for key in ("KEPT", "REMOVED"):
        button(page, "Add variable").press("Enter")
        expect(page.get_by_placeholder("LOG_LEVEL").last).to_have_value("")
        page.get_by_placeholder("LOG_LEVEL").last.fill(key)
        page.get_by_label("Value").last.fill("yes")
    with page.expect_navigation():
        page.locator(".variable").last.get_by_role("button").press("Enter")
    page.goto(address)
    expect(page.get_by_placeholder("LOG_LEVEL")).to_have_value("KEPT")
    expect(page.get_by_text("Your unsent draft is back.")).to_have_count(1)
    with page.expect_navigation():
        button(page, "Add profile").press("Enter")
    (added,) = (one for one in api.get("/agent-profiles")["profiles"] if one["name"] == "Mine")
    assert [(one["key"], one["value"]) for one in added["env_vars"]] == [("KEPT", "yes")]
    assert "KEPT" not in stored(page)
