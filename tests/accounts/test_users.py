import pytest

from kandev.accounts.models import User
from kandev.accounts.users import ensure_owner, user_named
from kandev.errors import NotFound


def test_the_owner_is_an_admin_with_no_password(owner):
    assert (owner.is_superuser, owner.is_staff, owner.has_usable_password()) == (True, True, False)


def test_a_renamed_owner_stays_the_owner(owner):
    User.objects.filter(pk=owner.pk).update(username="renamed")
    assert ensure_owner() == user_named(None) == owner


def test_an_active_superuser_takes_over_from_a_deactivated_owner(owner):
    successor = User.objects.create_superuser("successor")
    User.objects.filter(pk=owner.pk).update(is_active=False)
    assert ensure_owner() == successor


def test_a_deactivated_user_is_not_found_and_the_others_are_listed(owner, member):
    assert user_named("member") == member
    User.objects.filter(pk=member.pk).update(is_active=False)
    with pytest.raises(NotFound, match=r"“member”\. The active users are: owner\."):
        user_named("member")
