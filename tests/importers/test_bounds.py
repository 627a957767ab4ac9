import json

import pytest

from kandev.errors import Invalid
from kandev.importers.events import convert_events
from kandev.importers.go_kandev.rows import MAX_JSON, Row
from kandev.importers.report import Report
from kandev.importers.workflow_yaml.reading import read


def file_of(*workflows):
    return json.dumps({"version": 1, "type": "kandev_workflow", "workflows": workflows})


def workflow(name="A", steps=1, **more):
    return {"name": name, "steps": [{"name": "S", "position": number, **more} for number in range(steps)]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (file_of(*[workflow()] * 101), "at most 100 workflows"),
        (file_of(*[workflow(steps=91)] * 11), "1,000 steps in all"),
        (file_of(workflow("x" * 201)), "name has 201 characters"),
        (file_of(workflow(events={"x" * 201: []})), "a key has 201 characters"),
        (f"%TAG !a! tag:{'x' * 20_000}\n--- [{'!a!b c,' * 60}]", "over 1 MiB"),
    ],
    ids=["workflows", "steps", "name", "key", "tag"],
)
def test_a_file_that_would_grow_when_read_is_refused(text, message):
    with pytest.raises(Invalid, match=message):
        read(text.encode(), Report())


def test_a_go_database_cannot_make_the_report_or_a_step_grow():
    report = Report()
    events = {"x" * 10_000: [{"type": "a"}], "on_enter": [{"type": "auto_start_agent"}] * 1001}
    assert convert_events(events, lambda config: None, report.about("step", "S")) == {}
    assert [len(note.text) < 300 for note in report.notes] == [True, True]
    assert Row(report, "step", {"events": "[" + " " * MAX_JSON + "]"}).json("events", list) is None
