from datetime import datetime
from typing import Annotated, Any

from ninja import Query, Router
from pydantic import BeforeValidator, Field

from kandev.accounts.models import User
from kandev.accounts.users import require_admin
from kandev.api.auth import Request, visible
from kandev.api.schemas import OMITTED, Body, Deleted, Page, listing
from kandev.core.address import url_for_others
from kandev.core.records import find
from kandev.projects.models import Workspace
from kandev.tasks import team
from kandev.tasks.schemas import Schema, ids_of

router = Router(tags=["Team"])


class Access(Body):
    is_admin: bool = OMITTED
    workspace_ids: list[str] = Field(OMITTED, max_length=1000)


class UserChanges(Access):
    is_active: bool = OMITTED


class NewInvitation(Access):
    name: str = Field(description="Who it is for.")


class UserSchema(Schema):
    id: str = Field(coerce_numbers_to_str=True)
    username: str
    is_admin: bool = Field(validation_alias="is_staff")
    is_active: bool
    workspace_ids: Annotated[list[str], BeforeValidator(ids_of)] = Field(validation_alias="workspaces")


class InvitationSchema(Schema):
    id: str
    name: str
    is_admin: bool
    expires_at: datetime


class IssuedInvitationSchema(InvitationSchema):
    url: str = Field(description="It works once, and is shown only this once.")


@router.get("/users", response=listing("users", UserSchema))
def list_users(request: Request, page: Query[Page]) -> Any:
    require_admin(request.auth)
    return page.of("users", User.objects.order_by("pk").prefetch_related("workspaces"))


@router.patch("/users/{user_id}", response=UserSchema)
def change_user(request: Request, user_id: str, body: UserChanges) -> User:
    require_admin(request.auth)
    return team.change_user(request.auth, find(User.objects.all(), user_id), **_resolved(request, body))


@router.get("/invitations", response=listing("invitations", InvitationSchema))
def list_invitations(request: Request, page: Query[Page]) -> Any:
    require_admin(request.auth)
    return page.of("invitations", team.open_invitations())


@router.post("/invitations", response=IssuedInvitationSchema)
def invite(request: Request, body: NewInvitation) -> Any:
    invitation, path = team.invite(request.auth, **_resolved(request, body))
    return InvitationSchema.model_validate(invitation).model_dump() | {"url": url_for_others() + path}


@router.delete("/invitations/{invitation_id}", response=Deleted)
def withdraw(request: Request, invitation_id: str) -> Deleted:
    require_admin(request.auth)
    find(team.open_invitations(), invitation_id).delete()
    return Deleted()


def _resolved(request: Request, body: Access) -> dict[str, Any]:
    named = body.named()
    if "workspace_ids" in named:
        named["workspaces"] = [visible(request, Workspace, pk) for pk in named.pop("workspace_ids")]
    return named
