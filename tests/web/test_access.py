import re
from datetime import timedelta

import pytest
from django.contrib.auth import get_user
from django.test import Client

from kandev.accounts import credentials

URL = "/settings/access/"
NEW = {"new_password1": "tall green kettle", "new_password2": "tall green kettle"}


def has_new_password(user):
    user.refresh_from_db()
    return user.check_password(NEW["new_password1"])


@pytest.fixture
def forgetful(owner):
    owner.set_password("short blue teapot")
    owner.save()
    return owner


def test_a_first_password_keeps_only_this_browser_signed_in(client, owner):
    other = Client()
    other.force_login(owner)
    client.force_login(owner)
    assert client.post(URL, NEW).url == URL
    assert has_new_password(owner)
    assert get_user(client) == owner
    assert not get_user(other).is_authenticated


def test_a_weak_password_is_refused(client, owner):
    client.force_login(owner)
    assert "too common" in client.post(URL, dict.fromkeys(NEW, "password")).text
    owner.refresh_from_db()
    assert not owner.has_usable_password()


def test_a_change_needs_the_old_password(client, forgetful):
    client.force_login(forgetful)
    client.post(URL, NEW | {"old_password": "wrong"})
    assert not has_new_password(forgetful)
    client.post(URL, NEW | {"old_password": "short blue teapot"})
    assert has_new_password(forgetful)


@pytest.mark.parametrize("fresh", [True, False])
def test_only_a_fresh_link_replaces_a_forgotten_password(client, forgetful, monkeypatch, fresh):
    client.post(credentials.issue_link(forgetful))
    if not fresh:
        monkeypatch.setattr(credentials, "LINK_LIFETIME", timedelta(0))
    client.post(URL, NEW)
    assert has_new_password(forgetful) == fresh


def test_a_token_is_shown_once_and_works_until_revoked(client, member):
    client.force_login(member)
    made = client.post(URL, {"token_name": "CI"})
    secret = re.search(r"kdv_[\w-]+", made.text)[0]
    assert "no-store" in made["Cache-Control"]
    assert secret not in client.get(URL).text

    revoke = f"{URL}tokens/{member.api_tokens.get().pk}/revoke/"
    client.get(revoke)
    assert credentials.user_for_token(secret) == member
    client.post(revoke)
    assert credentials.user_for_token(secret) is None
