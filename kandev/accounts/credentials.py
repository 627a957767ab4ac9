"""API tokens and one-time sign-in links. Only their digests are stored."""

import hashlib
import secrets
from contextlib import suppress
from datetime import timedelta

from django.db import OperationalError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from kandev.accounts.models import ApiToken, Browser, SignInLink, User
from kandev.core import records
from kandev.core.live.events import publish
from kandev.core.urls import page_url

LINK_LIFETIME = timedelta(minutes=30)
# The prefix of a link that a signed-in user made for another device. It proves no more than their session did.
PAIRING = "pair-"
LAST_USE_PRECISION = timedelta(minutes=5)


def new_secret(prefix: str = "") -> str:
    return prefix + secrets.token_urlsafe(32)


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def bearer_token(authorization: str) -> str:
    scheme, _, token = authorization.partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def issue_token(user: User, name: str) -> tuple[ApiToken, str]:
    """Create an API token. Return its record and its secret, which cannot be read again."""
    secret = new_secret("kdv_")
    return records.create(ApiToken(user=user, name=name, digest=digest(secret))), secret


def user_for_token(secret: str) -> User | None:
    token = ApiToken.objects.select_related("user").filter(digest=digest(secret), user__is_active=True).first()
    if token is None:
        return None
    now = timezone.now()
    if token.last_used_at is None or now - token.last_used_at > LAST_USE_PRECISION:
        with suppress(OperationalError):  # a full disk is no reason to refuse a read
            ApiToken.objects.filter(pk=token.pk).update(last_used_at=now)
    return token.user


def announce_revoked(instance: ApiToken | Browser, **_: object) -> None:
    """Announce that a token or browser was revoked, so that its event streams close now."""
    if instance.user_id:
        publish("user.access.updated", {}, user_id=instance.user_id)


def issue_link(user: User, *, pairing: bool = False) -> str:
    """Create a one-time sign-in link, and return its path."""
    secret, now = new_secret(PAIRING if pairing else ""), timezone.now()
    SignInLink.objects.filter(expires_at__lt=now).delete()
    SignInLink.objects.create(user=user, digest=digest(secret), expires_at=now + LINK_LIFETIME)
    return page_url("sign-in-link", secret)


def user_for_link(secret: str) -> User | None:
    """Return the user that the link would sign in, without using the link up."""
    link = _open_links(secret).first()
    return link.user if link else None


@transaction.atomic
def redeem_link(secret: str) -> User | None:
    """Use the link up and return its user. Of two simultaneous calls, only one gets the user."""
    user = user_for_link(secret)
    deleted, _ = _open_links(secret).delete()
    return user if deleted else None


def _open_links(secret: str) -> QuerySet[SignInLink]:
    return SignInLink.objects.filter(digest=digest(secret), expires_at__gt=timezone.now(), user__is_active=True)
