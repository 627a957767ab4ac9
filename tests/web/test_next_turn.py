"""The task page says who gets the next message, and how a waiting task goes on."""

import pytest

from kandev.agents.services import update_profile
from kandev.errors import Conflict
from kandev.importers.workflow_yaml import shipped
from kandev.tasks import flow, messaging
from kandev.tasks.create import create_task
from tests.markup import squeezed
from tests.tasks.turns import run_turn


@pytest.fixture
def look(client, owner):
    client.force_login(owner)
    return lambda task: client.get(task.get_absolute_url()).text


@pytest.fixture
def start(owner, workspace, make_profile):
    def start(template, **options):
        step = shipped.create_workflow(workspace, template=template, **options).start_step()
        fields = {"workflow_step_id": step.pk, "agent_profile_id": make_profile("Builder").pk, "start_agent": True}
        return create_task(owner, workspace_id=workspace.pk, title="Add a price", **fields)

    return start


def finish_turn(task):
    run_turn(task)
    task.sessions.update(capabilities={"models": [{"id": "demo-cheap"}, {"id": "demo-costly"}]})
    task.refresh_from_db()


def test_after_a_second_opinion_the_builder_is_named_and_gets_the_message(start, look, owner, make_profile):
    task = start("second-opinion", review_profile_id=make_profile("Critic", model="demo-costly").pk)
    finish_turn(task)
    finish_turn(task)

    page = look(task)

    assert "To Builder · demo-cheap</span>" in page
    assert "→ Builder next turn" in page
    assert "The last turn ran on <strong>Critic</strong>" in page
    assert 'id="switch"' not in page
    with pytest.raises(Conflict, match="next turn runs on “Builder”"):
        messaging.steer(owner, task, model="demo-cheap")
    assert task.sessions.count() == 2
    assert messaging.send_message(owner, task, "Fix it").session.profile_name == "Builder"


def test_a_plan_waits_for_one_press_and_an_edited_profile_shows_before_it_runs(start, look, owner, client):
    task = start("plan-first")
    assert 'id="onward"' not in look(task)
    finish_turn(task)

    page = look(task)

    build = task.workflow_step.workflow.steps.get(name="Build")
    assert f'name="step" value="{build.pk}">Approve and move to Build' in squeezed(page)
    assert "A message sends it to “Plan” instead" in page
    assert "The workflow’s prompt for “Plan”" in page
    assert 'id="switch"' in page
    board = f"/?workflow={build.workflow_id}"
    assert ("Read the plan" in client.get("/inbox/").text, "Plan to approve" in client.get(board).text) == (True, True)
    update_profile(owner, task.agent_profile, model="demo-costly")
    assert "To Builder · demo-costly · planning</span>" in squeezed(look(task))
    seen = task.version
    messaging.send_message(owner, task, "Shorter, please")
    finish_turn(task)
    with pytest.raises(Conflict, match="since you looked"):
        flow.move_task(owner, task, build, seen=seen)
    assert f'name="seen" value="{task.version}"' in look(task)
    flow.move_task(owner, task, build, seen=task.version)
    finish_turn(task)
    assert "Nothing needs you" in client.get("/inbox/").text
