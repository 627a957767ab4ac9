"""The owner, and who may do what."""

from collections.abc import Iterable

from django.db import connection, transaction

from kandev.accounts.models import User
from kandev.core.configurable import Configurable
from kandev.errors import Forbidden, NotFound


def is_set_up() -> bool:
    return User._meta.db_table in connection.introspection.table_names() and User.objects.exists()


def find_owner() -> User | None:
    return User.objects.filter(is_superuser=True).order_by("-is_active", "pk").first()


@transaction.atomic
def ensure_owner() -> User:
    """Return the first superuser, created on first use. They have no password until they set one."""
    return find_owner() or User.objects.create_superuser("owner")


def user_named(name: str | None) -> User:
    """The active user of that name, or the owner."""
    active = User.objects.filter(is_active=True)
    user = active.filter(username=name or ensure_owner().username).first()
    if user is None:
        known = ", ".join(active.order_by("username").values_list("username", flat=True)[:20]) or "none"
        raise NotFound(f"There is no active user named “{name or 'owner'}”. The active users are: {known}.")
    return user


def require_admin(user: User) -> None:
    if not (user.is_staff and user.is_active):
        raise Forbidden("Only an admin can change this. Ask one of your admins.")


def require_may_change(user: User, model: type[Configurable], names: Iterable[str]) -> None:
    if not all(map(model.members_change, names)):
        require_admin(user)
