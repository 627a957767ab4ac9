import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from kandev.importers.workflow_yaml import exporting, shipped
from kandev.projects.workflows import add_step, update_step


@pytest.fixture
def url(client, owner, steps):
    client.force_login(owner)
    return steps["Done"].get_absolute_url()


def key(step, field):
    return f"workflowstep-{step.pk}-{field}"


def test_a_changed_action_leaves_the_others(client, url, steps):
    step = steps["In Progress"]

    client.post(url, {key(step, "mode"): "plan", key(step, "on_turn_start"): steps["Backlog"].pk})

    step.refresh_from_db()
    assert step.actions("on_enter") == {"set_session_mode": {"mode": "plan"}, "auto_start_agent": {}}
    assert step.destination("on_turn_start") == steps["Backlog"]
    assert step.destination("on_turn_complete") == steps["Review"]


def test_a_pull_can_be_turned_round_but_not_into_a_circle(client, url, steps):
    first, last = steps["Backlog"], update_step(steps["Done"], pull_from_step=steps["Backlog"])

    assert "in a circle" in client.post(url, {key(first, "pull_from_step"): last.pk}).text
    client.post(url, {key(first, "pull_from_step"): last.pk, key(last, "pull_from_step"): ""})

    assert [step.pull_from_step for step in first.workflow.steps.all()] == [last, None, None, None]


def test_the_import_page_asks_for_a_profile(client, url, workspace, make_profile):
    made = shipped.create_workflow(workspace, template="second-opinion", review_profile_id=make_profile().pk)
    file = SimpleUploadedFile("flow.yml", exporting.export_workflow(made).encode("utf-16"))
    made.delete()
    twin, url = make_profile(), f"{workspace.get_absolute_url()}workflows/import/"

    asked = client.post(url, {"file": file})
    assert "several enabled profiles match" in asked.text
    [question] = asked.context["questions"]
    client.post(url, {"held": asked.context["held"], question.name: twin.pk})

    assert workspace.workflows.last().steps.get(name="Second opinion").agent_profile == twin


def test_a_steps_fields_are_drawn_once_asked_for_and_stay_through_a_save(client, url, steps):
    step, other = steps["Review"], steps["Backlog"]
    prefix, name = f"workflowstep-{step.pk}", f'<input type="text" name="{key(step, "name")}"'
    assert name not in client.get(url).text

    opened = client.post(url, {"redraw": prefix}).text
    saved = client.post(url, {"unfolded": prefix, key(step, "name"): "Check"}, headers={"HX-Request": "true"}).text

    assert f'{name} value="Review"' in opened
    assert f'name="unfolded" value="{prefix}"' in opened
    assert f'{name} value="Check"' in saved
    assert f'name="{key(other, "name")}"' not in opened + saved
    other.refresh_from_db()
    assert other.allow_manual_move  # a box that was never drawn is not a cleared one


def test_more_steps_take_no_more_queries(client, url, steps, make_profile, django_assert_num_queries):
    moves = {"on_turn_complete": [{"type": "move_to_previous"}], "on_turn_start": [{"type": "move_to_next"}]}
    with django_assert_num_queries(10):
        client.get(url)
    for name in "ABC":
        step = add_step(steps["Done"].workflow, name=name)
        update_step(step, events=moves, agent_profile=make_profile(name), wip_limit=1, pull_from_step=steps["Backlog"])
    with django_assert_num_queries(10):
        assert "pulls from Backlog" in client.get(url).text
