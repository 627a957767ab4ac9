import re
import socket

import httpx2
import pytest
from django.test import Client

from kandev.accounts.models import Browser
from tests.harness import Kandev


def pairing_link(client):
    found = re.search(r"<code>(http[^<]+)</code>", client.post("/settings/access/pair/", HTTP_HOST="localhost").text)
    return found and found[1]


def test_a_phone_is_paired_once_listed_and_revoked(client, owner, settings):
    owner.set_password("a long passphrase")
    owner.save()
    client.force_login(owner)
    assert pairing_link(client) is None
    settings.NETWORK_URL = "http://192.0.2.1:38429"
    path = pairing_link(client).removeprefix(settings.NETWORK_URL)
    phone = Client(HTTP_USER_AGENT="Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) Safari/604.1")
    phone.post(path)
    assert Client().post(path).status_code == 410
    assert "old_password" in phone.get("/settings/access/").text

    paired = Browser.objects.get(name="Safari on iPhone")
    assert phone.cookies["kandev_session"].value not in str(list(Browser.objects.values()))
    client.post(f"/settings/access/browsers/{paired.pk}/revoke/")
    assert (phone.get("/").status_code, client.get("/").status_code) == (302, 200)


def test_an_unknown_host_name_is_refused_with_the_way_out(client):
    response = client.get("/sign-in/", HTTP_HOST="box.example.com")
    assert (response.status_code, "Set KANDEV_URL" in response.text) == (400, True)


def test_behind_tls_one_setting_makes_the_deploy_check_clean_and_the_cookies_secure(tmp_path):
    kandev = Kandev(tmp_path, KANDEV_URL="https://kandev.example.com").migrated()
    check = "from django.core.management import call_command; call_command('check', deploy=True, fail_level='WARNING')"
    assert "no issues" in kandev.python(check)
    with socket.create_server(("127.0.0.1", 0)) as free:
        kandev.port = port = free.getsockname()[1]
    with kandev, httpx2.Client(base_url=f"http://127.0.0.1:{port}", headers={"Host": "kandev.example.com"}) as proxy:
        path = kandev.link.removeprefix("https://kandev.example.com")
        token = re.search("kandev_csrf=([^;]+)", proxy.get(path).headers["set-cookie"])[1]
        form = {"data": {"csrfmiddlewaretoken": token}}
        cookie = {"Cookie": f"kandev_csrf={token}"}
        assert proxy.post(path, headers=cookie | {"Origin": "https://other.example.com"}, **form).status_code == 403
        signed_in = proxy.post(path, headers=cookie | {"Origin": "https://kandev.example.com"}, **form)
        assert (signed_in.status_code, signed_in.headers["location"]) == (302, "/")
        assert all("Secure" in one for one in signed_in.headers.get_list("set-cookie"))
        assert proxy.get("/health", headers={"Host": "other.example.com"}).status_code == 400


@pytest.mark.parametrize(("url", "from_elsewhere"), [("", 429), ("http://kandev.example.com", 200)])
def test_wrong_passwords_pause_the_forwarded_address_only_behind_a_proxy(tmp_path, url, from_elsewhere):
    kandev = Kandev(tmp_path, KANDEV_URL=url).migrated()
    with socket.create_server(("127.0.0.1", 0)) as free:
        kandev.port = port = free.getsockname()[1]
    with kandev, httpx2.Client(base_url=f"http://127.0.0.1:{port}") as proxy:
        form = {"username": "owner", "password": "wrong"}
        form["csrfmiddlewaretoken"] = proxy.get("/sign-in/").cookies["kandev_csrf"]

        def guess(forwarded_for):
            return proxy.post("/sign-in/", data=form, headers={"X-Forwarded-For": forwarded_for}).status_code

        # A proxy adds the address that it saw after whatever the client claimed.
        assert [guess(f"198.51.100.{claimed}, 192.0.2.1") for claimed in range(5)] == [200, 200, 200, 200, 429]
        assert guess("192.0.2.2") == from_elsewhere
