from datetime import datetime
from typing import Any

from ninja import Query, Router
from pydantic import Field

from kandev.api.auth import Request
from kandev.api.schemas import OMITTED, Body, Deleted, Page, listing
from kandev.core import records
from kandev.notifications import outbox, targets
from kandev.tasks.schemas import Schema

router = Router(tags=["Notifications"])


class TargetChanges(Body):
    name: str = OMITTED
    needs_you: bool = OMITTED
    fails: bool = OMITTED
    finishes: bool = OMITTED
    meets_limit: bool = OMITTED


class NewTarget(TargetChanges):
    url: str = Field(description="An Apprise URL. It is never shown again. Each event is on unless you send `false`.")


class TargetSchema(Schema):
    id: str
    name: str
    masked_url: str
    needs_you: bool
    fails: bool
    finishes: bool
    meets_limit: bool
    testing: bool = Field(description="A test is on its way. Once it is not, `last_error` has the outcome.")
    last_sent_at: datetime | None
    last_error: str
    last_error_at: datetime | None
    created_at: datetime


@router.get("/user/notification-targets", response=listing("targets", TargetSchema))
def list_targets(request: Request, page: Query[Page]) -> Any:
    return page.of("targets", request.auth.notification_targets.all())


@router.post("/user/notification-targets", response=TargetSchema)
def add_target(request: Request, body: NewTarget) -> Any:
    return targets.add_target(request.auth, **body.named())


@router.get("/user/notification-targets/{target_id}", response=TargetSchema)
def get_target(request: Request, target_id: str) -> Any:
    return targets.find_target(request.auth, target_id)


@router.patch("/user/notification-targets/{target_id}", response=TargetSchema)
def update_target(request: Request, target_id: str, body: TargetChanges) -> Any:
    return records.update(targets.find_target(request.auth, target_id), **body.named())


@router.post("/user/notification-targets/{target_id}/test", response=TargetSchema)
def test_target(request: Request, target_id: str) -> Any:
    outbox.queue_test(targets.find_target(request.auth, target_id))
    return targets.find_target(request.auth, target_id)


@router.delete("/user/notification-targets/{target_id}", response=Deleted)
def remove_target(request: Request, target_id: str) -> Deleted:
    targets.find_target(request.auth, target_id).delete()
    return Deleted()
