from datetime import datetime
from typing import Any

from ninja import Query, Router
from pydantic import Field

from kandev.api.auth import Request
from kandev.api.schemas import Body, Page, listing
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
    version: str = Field(description="Changes whenever this value does. Undoing takes it as `seen`.")


class Undo(Body):
    seen: str | None = Field(default=None, description="The `version` that you read. If it differs, it is a 409.")


@router.get("/history", response=listing("entries", EntrySchema, title="History"))
def list_history(request: Request, page: Query[Page], kind: Kind | None = None, door: Source | None = None) -> Any:
    """Lists changes to settings, newest first. A member sees those of their own settings and their workspaces."""
    return page.of("entries", Entry.objects.listed(request.auth, kind=kind or "", source=door or ""))


@router.post("/history/{entry_id}/undo", response=EntrySchema)
def undo_change(request: Request, entry_id: str, body: Undo | None = None) -> Any:
    """Sets the value back, unless it has changed again since. Returns the entry, now `undone`."""
    entry = undoing.undo(request.auth, entry_id, seen=body.seen if body else None)
    return Entry.objects.listed(request.auth).get(pk=entry.pk)
