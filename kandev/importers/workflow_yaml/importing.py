"""Makes the workflows of a file: all of them, or none."""

from collections.abc import Mapping
from dataclasses import dataclass
from unicodedata import normalize

from django.db import transaction

from kandev.core import records
from kandev.history import origin
from kandev.history.models import Source
from kandev.importers.report import Note, Report, Topic
from kandev.importers.workflow_yaml.profiles import Wanted, resolve
from kandev.importers.workflow_yaml.reading import PULL, WorkflowEntry, read
from kandev.projects.models import Workflow, WorkflowStep, Workspace


@dataclass(frozen=True)
class Outcome:
    created: list[str]
    skipped: list[str]
    left_out: list[str]


def import_workflows(workspace: Workspace, data: bytes, answers: Mapping[str, str]) -> Outcome:
    report, skipped = Report(), []
    entries = read(data, report)
    new: dict[str, WorkflowEntry] = {}
    with transaction.atomic(), origin.amended(source=Source.IMPORT):
        # Names that differ only in how an accent or a space is encoded look the same, so they count as the same.
        taken = {normalize("NFKC", name) for name in workspace.workflows.values_list("name", flat=True)}
        for entry in entries:
            if (name := normalize("NFKC", entry.name)) in taken:
                skipped.append(entry.name)
            else:
                taken.add(name)
                new[entry.name] = entry
        profile_ids = resolve((wanted for entry in new.values() for wanted in entry.profiles), answers)
        for entry in new.values():
            with entry.source.errors_with_lines():
                profile_id = profile_ids[entry.profile]
                workflow = records.create(Workflow(workspace=workspace, agent_profile_id=profile_id, **entry.fields))
            add_steps(workflow, entry, profile_ids)
            report.notes += entry.report.notes
    return Outcome(list(new), skipped, [_sentence(note) for note in dict.fromkeys(report.notes)])


def add_steps(workflow: Workflow, entry: WorkflowEntry, profile_ids: Mapping[Wanted | None, str | None]) -> None:
    """Create the steps, then set their moves and pulls, which need the steps that they name to exist."""
    made = [
        (step, WorkflowStep(workflow=workflow, agent_profile_id=profile_ids[step.profile], **step.fields))
        for step in entry.steps
    ]
    for step, record in made:
        with step.source.errors_with_lines():
            records.create(record)
    for step, record in made:
        with step.source.errors_with_lines(pull_from_step=PULL):
            records.update(record, **step.links)


def _sentence(note: Note) -> str:
    subject = "The file" if note.kind == "file" else f"{note.kind.capitalize()} “{note.name}”"
    return f"{subject}: {'left out ' if note.topic is Topic.LEFT_OUT else ''}{note.text}"
