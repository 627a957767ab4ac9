"""Many windows of one browser, and pages whose subject goes away."""

import pytest
from playwright.sync_api import expect

from e2e.checks import assert_accessible, assert_no_overflow, assert_touch_targets
from tests.harness import eventually

# What a phone has on plain HTTP, and a count of the streams that this window holds.
PLAIN_HTTP = """
delete Navigator.prototype.locks;
delete window.SharedWorker;
window.sources = [];
window.EventSource = class extends EventSource { constructor(url) { super(url); sources.push(this); } };
"""
OPEN_STREAMS = "sources.filter((one) => one.readyState === EventSource.OPEN).map((one) => one.url)"


def only_stream(pages):
    def look():
        streams = [(page, url) for page in pages for url in page.evaluate(OPEN_STREAMS)]
        return len(streams) == 1 and streams[0]

    return eventually(look)


def test_seven_windows_share_one_stream_and_outlive_the_one_that_holds_it(api, open_page):
    workspace, profile = api.workspace(), api.profile("Talker")
    tasks = [api.start(workspace, profile, f"@say Answer {number}", start_agent=False) for number in range(2)]
    first = open_page("/health")
    context = first.context
    context.add_init_script(PLAIN_HTTP)
    pages = [first, *(context.new_page() for _ in range(6))]
    *inboxes, board, talking, silent = pages
    paths = [*["/inbox/"] * len(inboxes), "/", *(f"/tasks/{task['id']}/" for task in tasks)]
    for page, path in zip(pages, paths, strict=True):
        page.goto(path)
        page.wait_for_selector("body[data-connected]")
    eventually(lambda: all(task["id"] in only_stream(pages)[1] for task in tasks))
    api.post(f"/tasks/{tasks[0]['id']}/start")
    expect(talking.locator(".is-agent")).to_contain_text("Answer 0")
    expect(silent.locator(".is-agent")).to_have_count(0)

    def freeze(page):
        debugger = context.new_cdp_session(page)
        debugger.send("Debugger.enable")
        debugger.send("Debugger.pause")
        return debugger

    def add(title):
        api.post("/tasks", workspace_id=workspace["id"], title=title)
        expect(board.get_by_role("link", name=title)).to_be_visible()

    # Each card is added while no window reads the stream.
    pages.remove(holder := only_stream(pages)[0])
    holder.close()
    add("After closing")
    pages.remove(holder := only_stream(pages)[0])
    debugger = freeze(holder)
    add("After freezing")
    debugger.send("Debugger.disable")
    pages.append(holder)
    assert only_stream(pages)[0] != holder
    pages.remove(silent)
    silent.close()
    eventually(lambda: tasks[1]["id"] not in only_stream(pages)[1])


@pytest.mark.allow_console_errors(r"\b40[14]\b")
def test_a_page_says_when_its_subject_is_gone_and_keeps_what_was_typed(api, open_page):
    workspace, profile = api.workspace(), api.profile("Talker")
    task = api.start(workspace, profile, "Hello", start_agent=False, title="Doomed")
    token = api.post("/user/tokens", name="Spare")
    page = open_page(f"/tasks/{task['id']}/", phone=320)
    page.locator("#conversation textarea").fill("Half a thought")
    board, access = page.context.new_page(), page.context.new_page()
    board.goto("/")
    board.get_by_role("link", name="Card menu").click()
    expect(board.get_by_role("dialog")).to_be_visible()
    access.goto("/settings/access/")
    access.get_by_label("Name").fill("Not made yet")
    admin = page.context.new_page()
    admin.goto(f"/admin/tasks/task/{task['id']}/change/")

    api.call("DELETE", f"/tasks/{task['id']}")
    admin.evaluate("dispatchEvent(new Event('focus'))")
    expect(admin.get_by_role("alert")).to_contain_text("This record has been deleted")
    admin.goto("/admin/")
    expect(admin.locator(".messagelist")).to_have_count(0)
    expect(page.get_by_role("main")).to_contain_text("That task has been deleted")
    expect(page.get_by_role("textbox")).to_have_value("Half a thought")
    expect(page.get_by_role("button")).to_have_count(0)
    for check in (assert_accessible, assert_no_overflow, assert_touch_targets):
        check(page)
    expect(board.get_by_role("dialog")).to_be_hidden()
    expect(board.locator("#toasts")).to_contain_text("That task has been deleted")
    api.call("DELETE", f"/user/tokens/{token['id']}")
    expect(access.get_by_text("Spare")).to_have_count(0)

    link = api.post("/user/pairing-link")["url"]
    for browser in api.get("/user/browsers")["browsers"]:
        api.call("DELETE", f"/user/browsers/{browser['id']}")
    for one in (page, board, access):
        expect(one.get_by_role("heading", level=1)).to_have_text("You are signed out")
    expect(access.get_by_role("textbox")).to_have_value("Not made yet")
    board.goto(link)
    expect(access.get_by_role("heading", name="API tokens")).to_be_visible()
    expect(access.get_by_label("Name")).to_have_value("Not made yet")
    expect(page.get_by_role("main")).to_contain_text("That task has been deleted")
