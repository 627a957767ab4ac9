from datetime import datetime
from typing import Any

from ninja import Query, Router
from pydantic import Field

from kandev.accounts.browsers import browsers_of
from kandev.accounts.credentials import issue_link, issue_token
from kandev.api.auth import Request
from kandev.api.schemas import Body, Deleted, Page, listing
from kandev.core.address import url_for_others
from kandev.core.records import find
from kandev.tasks.schemas import Schema

router = Router(tags=["Tokens"])


class NewToken(Body):
    name: str


class TokenSchema(Schema):
    id: str
    name: str
    last_used_at: datetime | None
    created_at: datetime


class IssuedTokenSchema(TokenSchema):
    token: str = Field(description="The secret. It is shown only this once.")


@router.get("/user/tokens", response=listing("tokens", TokenSchema))
def list_tokens(request: Request, page: Query[Page]) -> Any:
    return page.of("tokens", request.auth.api_tokens.all())


@router.post("/user/tokens", response=IssuedTokenSchema)
def create_token(request: Request, body: NewToken) -> Any:
    record, secret = issue_token(request.auth, body.name)
    return TokenSchema.model_validate(record).model_dump() | {"token": secret}


@router.delete("/user/tokens/{token_id}", response=Deleted)
def revoke_token(request: Request, token_id: str) -> Deleted:
    find(request.auth.api_tokens.all(), token_id).delete()
    return Deleted()


class BrowserSchema(Schema):
    id: str = Field(validation_alias="pk")
    name: str
    signed_in_at: datetime | None


class Link(Schema):
    url: str


@router.get("/user/browsers", response=listing("browsers", BrowserSchema))
def list_browsers(request: Request, page: Query[Page]) -> Any:
    return page.of("browsers", browsers_of(request.auth))


@router.delete("/user/browsers/{browser_id}", response=Deleted)
def sign_browser_out(request: Request, browser_id: str) -> Deleted:
    find(browsers_of(request.auth), browser_id).delete()
    return Deleted()


@router.post("/user/pairing-link", response=Link)
def pair(request: Request) -> Any:
    """A link that signs another device in as you, once."""
    return {"url": url_for_others() + issue_link(request.auth, pairing=True)}
