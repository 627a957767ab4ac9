from playwright.sync_api import expect

from e2e.checks import assert_accessible, assert_no_overflow, assert_touch_targets


def test_building_a_workflow_on_a_phone_then_without_javascript(api, open_page):
    profile, workspace = api.profile("Careful"), api.workspace()
    page = open_page(f"/settings/workspaces/{workspace['id']}/", phone=360)
    page.get_by_role("link", name="New workflow").tap()
    page.get_by_role("radio", name="Second opinion").check()
    page.get_by_label("Profile that reviews").select_option(profile["id"])
    page.get_by_role("button", name="Create workflow").tap()
    expect(page.get_by_text("runs on Careful")).to_be_visible()

    page.get_by_role("button", name="Add step").tap()
    step = page.get_by_role("group", name="New step")
    step.get_by_label("Name", exact=True).fill("QA")
    step.get_by_label("Start the agent").check()
    page.get_by_role("button", name="Move New step up").tap()
    expect(page.locator(".step-list > li").nth(3)).to_contain_text("Unsaved")
    page.get_by_role("button", name="Save changes").tap()
    expect(page.get_by_role("group", name="QA").locator("summary")).to_contain_text("Starts the agent")
    expect(page.get_by_role("group", name="QA").get_by_label("Start the agent")).to_be_checked()
    build = page.get_by_role("group", name="Build")
    build.locator("summary").tap()
    expect(build.get_by_label("Name", exact=True)).to_have_value("Build")
    assert_accessible(page)
    assert_no_overflow(page)
    assert_touch_targets(page)

    page = open_page(page.url, javascript=False)
    step = page.get_by_role("group", name="QA")
    step.locator("summary").click()
    step.get_by_role("button", name="Show the fields").click()
    step.get_by_label("WIP limit", exact=True).fill("2")
    page.get_by_role("button", name="Move QA up").click()
    page.get_by_role("button", name="Save changes").click()
    expect(page.get_by_text("Changes saved")).to_be_visible()
    steps = api.get(f"/workspaces/{workspace['id']}/workflows")["workflows"][1]["steps"]
    assert [step["name"] for step in steps] == ["Backlog", "Build", "QA", "Second opinion", "Review", "Done"]
    assert (steps[2]["wip_limit"], steps[2]["events"]) == (2, {"on_enter": [{"type": "auto_start_agent"}]})


def test_a_plan_is_found_in_the_inbox_and_approved(api, open_page):
    workspace = api.workspace()
    plan = api.post(f"/workspaces/{workspace['id']}/workflows", template="plan-first")["steps"][1]
    api.run(workspace, api.profile("Careful"), "@say First the rate", workflow_step_id=plan["id"])
    page = open_page("/inbox/", phone=360)

    page.get_by_role("link", name="Read the plan").tap()
    expect(page.get_by_text("First the rate", exact=True)).to_be_visible()
    assert_accessible(page)
    assert_touch_targets(page)
    page.get_by_role("button", name="Approve and move to Build").tap()

    expect(page.get_by_text("The workflow\u2019s prompt for “Build”")).to_be_visible()
    expect(page.locator(".runs")).to_contain_text("Review")
    expect(page.locator("#waiting")).to_be_empty()
