from datetime import timedelta

import pytest
from django.contrib.auth import get_user
from django.test import Client
from django.utils import timezone

from kandev.accounts.credentials import issue_link
from kandev.accounts.models import SignInLink

PASSWORD = "tall green kettle"


@pytest.fixture
def sign_in(client, owner):
    owner.set_password(PASSWORD)
    owner.save()
    return lambda password=PASSWORD, **more: client.post(
        "/sign-in/", {"username": "owner", "password": password} | more
    )


def test_a_link_survives_a_preview_and_works_once(client, owner):
    link = issue_link(owner)
    preview = Client().get(link)
    assert (preview.status_code, preview["Referrer-Policy"]) == (200, "strict-origin")
    assert not get_user(preview.client).is_authenticated

    assert client.post(link).url == "/"
    assert get_user(client) == owner

    late = Client().post(link)
    assert late.status_code == 410
    assert "kandev login" in late.text
    assert not get_user(late.client).is_authenticated
    assert client.get(link).url == "/"


def test_an_expired_link_signs_nobody_in(client, owner):
    link = issue_link(owner)
    SignInLink.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert "has expired" in client.post(link).text
    assert not get_user(client).is_authenticated


@pytest.mark.parametrize(("wanted", "reached"), [("/settings/", "/settings/"), ("//elsewhere.invalid/", "/")])
def test_a_password_leads_only_to_a_page_of_ours(sign_in, client, owner, wanted, reached):
    assert sign_in(next=wanted).url == reached
    assert get_user(client) == owner


def test_a_wrong_password_is_refused(sign_in, client):
    assert "do not match" in sign_in("wrong").text
    assert not get_user(client).is_authenticated


def test_only_a_post_signs_out(sign_in, client, owner):
    sign_in()
    assert client.get("/sign-out/").status_code == 405
    assert get_user(client) == owner
    assert client.post("/sign-out/").url == "/sign-in/"
    assert not get_user(client).is_authenticated


def test_wrong_passwords_pause_the_password_and_a_link_ends_the_pause(sign_in, client, owner):
    assert [sign_in("wrong").status_code for _ in range(5)] == [200, 200, 200, 200, 429]
    paused = sign_in()
    assert paused.status_code == 429
    assert "15 minutes" in paused.text
    assert "kandev login" in paused.text
    assert not get_user(client).is_authenticated

    client.post(issue_link(owner))
    assert get_user(client) == owner
    client.post("/sign-out/")
    assert sign_in().url == "/"


def test_the_admins_own_form_is_no_way_round_the_pause(sign_in, client):
    for _ in range(5):
        sign_in("wrong")
    client.post("/admin/login/", {"username": "owner", "password": PASSWORD})
    assert not get_user(client).is_authenticated
