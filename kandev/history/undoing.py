"""Sets a value back, with the service that any edit of it uses."""

from typing import Any

from django.db import transaction

from kandev.accounts.models import User
from kandev.core.records import find
from kandev.core.versions import require_seen
from kandev.errors import Conflict
from kandev.history import origin
from kandev.history.models import Entry, Kind
from kandev.history.subjects import SUBJECTS, value_of
from kandev.preferences.services import settings_of
from kandev.projects import repositories
from kandev.projects.models import Repository


def undo(user: User, entry_id: str, *, seen: str | None) -> Entry:
    """Undo an entry's change, and return the entry. `seen` is its `version` as the person saw it."""
    entry: Entry = find(Entry.objects.visible_to(user), entry_id)
    if not entry.field:
        raise Conflict(
            "Only a changed value can be undone, not a creation, a deletion, a variable or a member. "
            "Change it on its own page.",
            code="not_undoable",
        )
    changes = {entry.field: entry.stored_before}
    if isinstance(record := _unchanged_record(entry), Repository):
        changes = repositories.checked(user, record, changes)  # runs git, so it comes before the write
    with transaction.atomic(), origin.amended(undoes=entry):
        record = _unchanged_record(entry)
        version = Entry.objects.listed(user).values_list("version", flat=True).get(pk=entry.pk)  # type: ignore[misc]
        require_seen(seen, version, f"“{entry.label}” has changed since you looked. Read the history again first.")
        SUBJECTS[Kind(entry.kind)].update(user, record, **changes)
    return entry


def _unchanged_record(entry: Entry) -> Any:
    record = SUBJECTS[Kind(entry.kind)].model._default_manager.filter(pk=entry.record_id).first()
    if record is None and entry.kind == Kind.SETTINGS and entry.owner:
        record = settings_of(entry.owner)  # deleting them only set them back to the defaults
    if record is None or getattr(record, "deleted_at", None):
        raise Conflict(f"“{entry.name}” has been deleted since, so there is nothing to set back.", code="deleted")
    if value_of(record, entry.field) != entry.stored_after:
        raise Conflict(
            f"“{entry.label}” has changed again since. Undo the later change first, or edit it on its own page.",
            code="changed_since",
        )
    return record
