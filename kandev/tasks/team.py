"""Who is on the team, in which workspaces, and inviting more. Only admins change it."""

from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from kandev.accounts.credentials import digest, new_secret
from kandev.accounts.models import ApiToken, Browser, SignInLink, User
from kandev.accounts.users import require_admin
from kandev.core import records
from kandev.core.live.events import publish
from kandev.core.urls import page_url
from kandev.errors import Conflict, NotFound
from kandev.projects.models import Invitation, Workspace
from kandev.tasks import owners

INVITATION_LIFETIME = timedelta(days=7)


@transaction.atomic
def invite(
    admin: User, *, name: str, is_admin: bool = False, workspaces: Iterable[Workspace] = ()
) -> tuple[Invitation, str]:
    """Create an invitation. Return it with the path of its link, which cannot be read again."""
    require_admin(admin)
    secret, expires_at = new_secret(), timezone.now() + INVITATION_LIFETIME
    invitation = records.create(
        Invitation(name=name, is_admin=is_admin, by=admin, digest=digest(secret), expires_at=expires_at)
    )
    invitation.workspaces.set(workspaces)
    return invitation, page_url("invitation", secret)


def open_invitations() -> QuerySet[Invitation]:
    """Return the unexpired invitations whose creator is still an active admin."""
    return Invitation.objects.filter(expires_at__gt=timezone.now(), by__is_active=True, by__is_staff=True)


def invitation_for(secret: str) -> Invitation:
    if invitation := open_invitations().filter(digest=digest(secret)).first():
        return invitation
    raise NotFound("This invitation has been used, was withdrawn or has expired. Ask for a new one.")


@transaction.atomic
def accept(secret: str, newcomer: User) -> User:
    invitation = invitation_for(secret)
    newcomer.is_staff = newcomer.is_superuser = invitation.is_admin
    records.create(newcomer)
    _set_workspaces(newcomer, invitation.workspaces.all())
    invitation.delete()
    return newcomer


@transaction.atomic
def change_user(
    admin: User,
    user: User,
    *,
    is_admin: bool | None = None,
    is_active: bool | None = None,
    workspaces: Iterable[Workspace] | None = None,
) -> User:
    changes = {"is_staff": is_admin, "is_superuser": is_admin, "is_active": is_active}
    if workspaces is not None:
        _set_workspaces(user, workspaces)
    return update_user(admin, user, {name: value for name, value in changes.items() if value is not None})


@transaction.atomic
def update_user(admin: User, user: User, changes: dict[str, Any]) -> User:
    """Update a user, always leaving an admin.

    Admins cannot remove themselves, and if two remove each other, the second is refused.
    """
    admin = User.objects.get(pk=admin.pk)
    require_admin(admin)
    if user == admin and any(changes.get(name) is False for name in ("is_staff", "is_superuser", "is_active")):
        raise Conflict("You cannot take your own access away. Ask another admin to do it.", code="own_access")
    records.update(user, **changes)
    _access_changed(admin, user)
    return user


@transaction.atomic
def set_members(admin: User, workspace: Workspace, members: Iterable[User]) -> None:
    require_admin(admin)
    wanted = set(members)
    changed = wanted ^ set(workspace.members.all())
    workspace.members.set(wanted)
    workspace.announce("updated")
    for user in changed:
        _access_changed(admin, user)


def _access_changed(admin: User, user: User) -> None:
    """Delete the links, tokens and sign-ins that the user has lost, so that restoring access does not revive them."""
    publish("user.access.updated", {}, user_id=user.pk)
    if not (user.is_active and user.is_staff):
        Invitation.objects.filter(by=user).delete()
    if not user.is_active:
        for credential in (ApiToken, Browser, SignInLink):
            credential.objects.filter(user=user).delete()
    owners.adopt_orphans(admin)


def _set_workspaces(user: User, workspaces: Iterable[Workspace]) -> None:
    wanted, before = set(workspaces), set(user.workspaces.all())
    for workspace in wanted ^ before:
        (workspace.members.add if workspace in wanted else workspace.members.remove)(user)
        workspace.announce("updated")
