import json
import re
from pathlib import Path

import pytest
import yaml
from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kandev.agents.services import catalogue_agent, create_profile
from kandev.core import records
from kandev.errors import Refusal
from kandev.importers.workflow_yaml import shipped
from kandev.importers.workflow_yaml.exporting import export_workflow
from kandev.importers.workflow_yaml.importing import import_workflows
from kandev.importers.workflow_yaml.profiles import Unmatched
from kandev.importers.workflow_yaml.reading import FLAGS, NUMBERS
from kandev.projects.models import StepColor, Workflow
from kandev.projects.services import create_workspace
from kandev.projects.step_events import ACTIONS

SAMPLE = Path(__file__).with_name("workflows.yml").read_text()
DATA = yaml.safe_load(SAMPLE)
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


def imported(workspace, data, answers=None):
    [name] = import_workflows(workspace, data if isinstance(data, bytes) else data.encode(), answers or {}).created
    return workspace.workflows.get(name=name)


def essence(workflow):
    """All that it stores, with positions in place of ids."""
    steps = list(workflow.steps.values())
    for step in steps:
        del step["created_at"], step["workflow_id"]
    text = json.dumps([workflow.name, workflow.description, workflow.prompt, workflow.agent_profile_id, steps])
    for step in steps:
        text = text.replace(step["id"], f"#{step['position']}")
    return json.loads(text)


def test_the_sample_is_imported_once(workspace):
    steps = {step.name: step for step in imported(workspace, SAMPLE).steps.all()}

    assert [step.position for step in steps.values()] == [0, 1, 2, 5, 6, 7]
    build = steps["Build"]
    assert (build.wip_limit, build.pull_from_step, build.auto_advance_requires_signal) == (2, steps["Ready"], True)
    assert build.destination("on_turn_complete") == steps["Check"]
    again = import_workflows(workspace, SAMPLE.encode(), {})
    assert (again.created, again.skipped) == ([], ["Plan, build, check"])
    assert not import_workflows(workspace, SAMPLE.replace("Plan, build", "Plan,\xa0build").encode(), {}).created


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(SAMPLE.replace("\n", "\r\n").encode("utf-8-sig"), id="bom-crlf"),
        pytest.param(SAMPLE.encode("utf-16"), id="utf-16"),
        pytest.param(json.dumps(DATA, indent="\t"), id="json"),
        pytest.param(yaml.safe_dump(DATA, sort_keys=True), id="key-order"),
        pytest.param(f"---\n{SAMPLE}\n---\n", id="markers"),
        pytest.param(SAMPLE.replace("wip_limit: 2", "<<: {wip_limit: 2, position: 9}"), id="merge"),
    ],
)
def test_a_file_as_people_save_it(owner, workspace, data):
    assert essence(imported(create_workspace(owner, name="Other"), data)) == essence(imported(workspace, SAMPLE))


@pytest.mark.parametrize(("typed", "name"), [("2024", "2024"), ("No", "No"), (json.dumps("🚀"), "🚀")])
def test_a_name_is_what_was_typed(workspace, typed, name):
    assert imported(workspace, SAMPLE.replace("Plan, build, check", typed)).name == name


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version: 1", "version: 2", "Line 1: version is “2”"),
        ("position: 1", "position: 0", "Line 13: another step has the position 0"),
        ("position: 1", "position: 1\n        position: 3", "Line 14: position is given twice"),
        ("        position: 1", "\tposition: 1", "Line 13: this is not valid YAML"),
        ("is_start_step: true", "is_start_step: maybe", "Line 15: is_start_step must be true or false"),
        ("wip_limit: 2", "wip_limit: -2", "Line 35: wip_limit: "),
        ("from_step_position: 2", "from_step_position: 5", "Line 36: pull_from_step_position: Tasks would be pulled"),
        ("step_position: 6", "step_position: 4", "Line 45: step_position is 4, but no step"),
        ("enable_plan_mode", "set_session_mode", "Line 23: mode is missing"),
        ("name: Done", "name: ''", "Line 53: name: "),
        (SAMPLE, "id: simple\nsteps: []", "internal template files"),
        ("version: 1", "```yaml\nversion: 1", "Line 1: .* Remove the ``` lines"),
        ("version: 1", "version:\xa01", "no-break spaces"),
        (SAMPLE, "", "Line 1: the file is empty"),
        (SAMPLE, BOMB, "with its aliases written out"),
        (SAMPLE, "a: &a [*a]", "inside its own anchor"),
        (SAMPLE, "[" * 100_000, "nested more than"),
        (SAMPLE, "#" * (2**20 + 1), "over 1 MiB"),
    ],
    ids=lambda text: text[:20],
)
def test_a_wrong_file_says_why_and_makes_nothing(workspace, old, new, message):
    with pytest.raises(Refusal, match=message):
        imported(workspace, SAMPLE.replace(old, new))
    assert Workflow.objects.count() == 1


def test_what_is_left_out_is_named(workspace):
    text = SAMPLE.replace("wip_limit", "wip_limt").replace("enable_plan_mode", "run_code_review")

    action, key = import_workflows(workspace, text.encode(), {}).left_out

    assert "run_code_review" in action
    assert "wip_limt on line 35" in key and "Did you mean wip_limit?" in key


@pytest.mark.parametrize("matches", [0, 1, 2])
def test_a_profile_must_match_exactly_once_or_be_chosen(owner, workspace, make_profile, matches):
    claude, other = catalogue_agent("claude"), make_profile(model="opus")
    create_profile(owner, claude, name="Off", model="opus", enabled=False)
    found = [create_profile(owner, claude, name=f"Opus {n}", model="opus") for n in range(matches)]
    text, answers = f"{SAMPLE}        agent_profile: {{agent_name: Claude, model: opus}}\n", {}
    if matches != 1:
        with pytest.raises(Unmatched, match="Claude, opus") as refusal:
            imported(workspace, text)
        answers = {question.key: other.pk for question in refusal.value.questions}

    assert imported(workspace, text, answers).steps.last().agent_profile == (found[0] if matches == 1 else other)


@pytest.fixture
def twins(workspace, steps, make_profile):
    """Two steps whose profiles differ only in name and auto-approve, and their workflow's export."""
    careful, bold = make_profile("Careful"), make_profile("Bold", auto_approve=True)
    records.update(steps["In Progress"], agent_profile=careful)
    records.update(steps["Review"], agent_profile=bold)
    return careful, bold, export_workflow(workspace.workflows.get()).replace("Development", "Copy")


def profiles_of(workflow):
    return [step.agent_profile for step in workflow.steps.all() if step.agent_profile]


def questions_for(workspace, text):
    with pytest.raises(Unmatched) as refusal:
        imported(workspace, text)
    return refusal.value.questions


def without_names(text):
    """As a file from before exports had a profile's name and auto-approve."""
    return re.sub(r" +(name: (Careful|Bold)|auto_approve: \w+)\n", "", text)


def test_steps_keep_profiles_that_share_agent_and_model(workspace, twins):
    careful, bold, text = twins
    assert profiles_of(imported(workspace, text)) == [careful, bold]


def test_a_file_without_names_gets_a_question_for_each_step(workspace, twins):
    careful, bold, text = twins
    first, second = questions_for(workspace, without_names(text))
    assert "In Progress" in first.users and "Review" in second.users
    made = imported(workspace, without_names(text), {first.key: careful.pk, second.key: bold.pk})
    assert profiles_of(made) == [careful, bold]


def test_a_profile_that_auto_approves_is_not_taken_unless_the_file_says_so(workspace, twins):
    careful, _, text = twins
    careful.delete()
    assert ["auto-approves" in one.reason for one in questions_for(workspace, without_names(text))] == [True, True]


@pytest.mark.parametrize("change", [{"auto_approve": True}, {"name": "Another"}])
def test_a_profile_that_differs_from_the_file_is_asked_about(workspace, twins, change):
    careful, _, text = twins
    records.update(careful, **change)
    [question] = questions_for(workspace, text)
    assert question.description.name == "Careful"


def test_steps_share_a_question_only_if_the_name_tells_their_profile(workspace, steps, twins, make_profile):
    careful, *_ = twins
    records.update(steps["Review"], agent_profile=careful)
    text = export_workflow(workspace.workflows.get()).replace("Development", "Copy")
    assert len(questions_for(workspace, text.replace("Careful", "Theirs"))) == 1
    make_profile("Careful", cli_flags=["--yolo"])
    assert len(questions_for(workspace, text)) == 2


@pytest.mark.parametrize("template", shipped.templates())
def test_a_shipped_workflow_survives_export(owner, workspace, make_profile, template):
    made = shipped.create_workflow(workspace, template=template, name="Ours", review_profile_id=make_profile().pk)

    assert essence(imported(create_workspace(owner, name="Other"), export_workflow(made))) == essence(made)


texts = st.text(st.characters(codec="utf-8", exclude_characters="\0") | st.sampled_from(" \n\r\t\x85#:"), max_size=12)
names = (texts | st.sampled_from(["No", "2024", "null", "~", "<<"])).map(str.strip).filter(bool)


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data(), positions=st.lists(st.integers(-3, 9), min_size=1, max_size=4, unique=True))
def test_export_then_import_gives_the_same_workflow(workspace, data, positions):
    fields = {"name": names, "prompt": texts, "color": st.sampled_from(StepColor.values)}
    fields |= dict.fromkeys(FLAGS, st.booleans()) | dict.fromkeys(NUMBERS, st.integers(0, 200))
    with transaction.atomic():
        workflow = workspace.workflows.create(name=data.draw(names), description=data.draw(texts))
        steps = [workflow.steps.create(position=at, **data.draw(st.fixed_dictionaries(fields))) for at in positions]
        for index, step in enumerate(steps):
            step.pull_from_step = data.draw(st.sampled_from([None, *steps[:index]]))
            configs = {
                "move_to_step": {"config": {"step_id": data.draw(st.sampled_from(steps)).pk}},
                "set_session_mode": {"config": {"mode": data.draw(names)}},
            }
            for event, kinds in ACTIONS.items():
                for kind in data.draw(st.lists(st.sampled_from(kinds), unique=True)):
                    step.events.setdefault(event, []).append({"type": kind, **configs.get(kind, {})})
            step.save()
        before, text = essence(workflow), export_workflow(workflow)
        workflow.delete()

        assert essence(imported(workspace, text)) == before
        transaction.set_rollback(True)
