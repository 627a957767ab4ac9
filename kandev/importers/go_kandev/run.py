"""What the parts of one import share: the rows, the report, and the record of earlier imports."""

from collections.abc import Sequence
from typing import TypeVar

from kandev.accounts.models import User
from kandev.core.records import Record
from kandev.history.recording import note_created
from kandev.importers.go_kandev.rows import Row
from kandev.importers.go_kandev.source import Tables
from kandev.importers.models import ImportedRow
from kandev.importers.report import Report

R = TypeVar("R", bound=Record)

KINDS = {
    "agents": "agent",
    "agent_profiles": "profile",
    "users": "user",
    "utility_agents": "utility",
    "workspaces": "workspace",
    "repositories": "repository",
    "workflows": "workflow",
    "workflow_steps": "step",
    "tasks": "task",
    "task_repositories": "link",
}


class Run:
    def __init__(self, owner: User, tables: Tables) -> None:
        self.owner = owner
        self.report = Report()
        self._rows = {kind: [Row(self.report, kind, row) for row in tables[table]] for table, kind in KINDS.items()}
        self._earlier = set(ImportedRow.objects.values_list("kind", "source_id"))

    def rows(self, kind: str) -> list[Row]:
        return self._rows[kind]

    def new_rows(self, kind: str, taken: set[str], *, deleted_too: bool = False) -> list[Row]:
        """The rows that no earlier import has dealt with, and whose ids are not `taken` here."""
        new: dict[str, Row] = {}
        for row in self.rows(kind):
            if self.dealt_with(kind, row.id) or row.id in taken:
                self.report.already_here[kind] += 1
            elif not row.id or row.id in new:
                row.note.left_out("it has no id of its own.")
            elif row.deleted and not deleted_too:
                row.note.left_out("it was deleted there.")
            else:
                new[row.id] = row
                if row.id != row.raw("id"):
                    row.note.changed(f"its id cannot be used here, and is now {row.id}.")
        return list(new.values())

    def dealt_with(self, kind: str, source_id: str) -> bool:
        return (kind, source_id) in self._earlier

    def remember(self, kind: str, *source_ids: str) -> None:
        ImportedRow.objects.bulk_create(ImportedRow(kind=kind, source_id=source_id) for source_id in source_ids)

    def store(self, kind: str, records: Sequence[R]) -> None:
        """Bulk-create the records. The services would refuse some that must be imported, such as a stale profile."""
        if records:
            type(records[0])._default_manager.bulk_create(records)
            note_created(records)
            self.remember(kind, *(record.pk for record in records))
            self.report.made[kind] += len(records)


def ids_of(model: type[Record]) -> set[str]:
    return set(model._default_manager.values_list("pk", flat=True))
