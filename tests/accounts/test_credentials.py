from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier

import pytest
from django.db import connection
from django.utils import timezone

from kandev.accounts import credentials
from kandev.accounts.credentials import bearer_token, issue_token, redeem_link, user_for_link, user_for_token
from kandev.accounts.models import ApiToken, SignInLink


def link_secret(user):
    return credentials.issue_link(user).split("/")[2]


@pytest.mark.parametrize(
    ("header", "token"), [("Bearer abc", "abc"), ("bearer  abc ", "abc"), ("Basic abc", ""), ("abc", ""), ("", "")]
)
def test_bearer_token(header, token):
    assert bearer_token(header) == token


def test_a_token_gives_its_user_until_it_is_deleted(owner, member):
    (token, owners), (_, members) = issue_token(owner, "CI"), issue_token(member, "CI")
    assert (user_for_token(owners), user_for_token(members)) == (owner, member)
    token.delete()
    assert (user_for_token(owners), user_for_token(members)) == (None, member)


def test_nothing_else_works_as_a_token(owner):
    token, secret = issue_token(owner, "CI")
    for wrong in ["", secret[:-1], secret.upper(), token.digest, token.pk, link_secret(owner), "\0", "\ud800"]:
        assert user_for_token(wrong) is None


def test_secrets_are_not_stored(owner):
    token, link = issue_token(owner, "CI")[1], link_secret(owner)
    stored = str([*ApiToken.objects.values(), *SignInLink.objects.values()])
    assert token not in stored
    assert link not in stored


def test_the_last_use_is_noted_without_a_write_for_each_request(owner, django_assert_num_queries):
    token, secret = issue_token(owner, "CI")
    user_for_token(secret)
    token.refresh_from_db()
    assert token.last_used_at
    with django_assert_num_queries(1):
        user_for_token(secret)


def test_a_link_works_once_and_looking_does_not_use_it(owner):
    secret = link_secret(owner)
    assert [user_for_link(secret), redeem_link(secret)] == [owner, owner]
    assert [user_for_link(secret), redeem_link(secret)] == [None, None]


def test_a_new_link_leaves_the_earlier_one_good(owner):
    first, second = link_secret(owner), link_secret(owner)
    assert redeem_link(second) == redeem_link(first) == owner


def test_a_link_expires_and_is_then_cleared_away(owner, monkeypatch):
    secret = link_secret(owner)
    later = timezone.now() + credentials.LINK_LIFETIME + timedelta(seconds=1)
    monkeypatch.setattr(timezone, "now", lambda: later)
    assert redeem_link(secret) is None
    link_secret(owner)
    assert SignInLink.objects.count() == 1


def test_a_deactivated_user_gets_in_by_neither(member):
    token, link = issue_token(member, "CI")[1], link_secret(member)
    member.is_active = False
    member.save()
    assert (user_for_token(token), redeem_link(link)) == (None, None)


@pytest.mark.django_db(transaction=True)
def test_of_those_who_use_a_link_at_once_one_gets_in(owner):
    secret, together = link_secret(owner), Barrier(8)

    def redeem(_):
        together.wait()
        try:
            return redeem_link(secret)
        finally:
            connection.close()

    with ThreadPoolExecutor(together.parties) as pool:
        assert [user for user in pool.map(redeem, range(together.parties)) if user] == [owner]
