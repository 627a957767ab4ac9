from datetime import datetime
from typing import Any

from ninja import Query, Router
from pydantic import Field

from kandev.api.auth import Request
from kandev.api.schemas import Page, listing
from kandev.history import undoing
from kandev.history.models import Action, Entry, Kind, Source
from kandev.tasks.schemas import Schema

router = Router(tags=["History"])


class EntrySchema(Schema):
    id: str
    created_at: datetime
    user_name: str
    door: Source = Field(validation_alias="source")
    action: Action
    kind: Kind
    record_id: str
    name: str
    place: str
    field: str = Field(description="Empty unless it is a changed value, which can be undone.")
    label: str
    before: str
    after: str
    undoes_id: str | None
    undone: bool


@router.get("/history", response=listing("entries", EntrySchema, title="History"))
def list_history(request: Request, page: Query[Page], kind: Kind | None = None, door: Source | None = None) -> Any:
    """Newest first. A member sees their own settings and their workspaces."""
    return page.of("entries", Entry.objects.listed(request.auth, kind=kind or "", source=door or ""))


@router.post("/history/{entry_id}/undo", response=EntrySchema)
def undo_change(request: Request, entry_id: str) -> Any:
    """Sets the value back, unless it has changed again since. Returns the entry, now `undone`."""
    return Entry.objects.listed(request.auth).get(pk=undoing.undo(request.auth, entry_id).pk)
