import re
import subprocess
import sys

import pytest


@pytest.mark.parametrize("path", ["/api/v1/docs", "/api/v1/openapi.json"])
def test_the_docs_need_a_session_or_a_token(client, as_member, member, path):
    assert client.get(path).status_code == 401
    assert client.get(path, headers={"Accept": "text/html"}).url == f"/sign-in/?next={path}"
    assert as_member.http.get(path).status_code == 200
    client.force_login(member)
    assert client.get(path).status_code == 200


def test_the_document_lists_the_event_stream(as_owner):
    [parameter] = as_owner.get("/openapi.json")["paths"]["/api/v1/events"]["get"]["parameters"]
    assert parameter["name"] == "messages"


def test_the_page_loads_only_what_kandev_serves(as_owner):
    page = as_owner.http.get("/api/v1/docs")
    assert page["Content-Security-Policy"].startswith("default-src 'self';")
    addresses = re.findall(r'(?:src|href)="([^"]+)"', page.text)
    assert {address: as_owner.http.get(address).status_code for address in addresses} == dict.fromkeys(addresses, 200)
    assert len(addresses) > 3


def test_pages_do_not_wait_for_the_api_to_be_imported():
    code = "import sys, kandev.asgi, kandev.urls; print({'ninja', 'pydantic'} & set(sys.modules))"
    argv = [sys.executable, "-c", f"import django; django.setup(); {code}"]
    assert subprocess.run(argv, capture_output=True, text=True, check=True).stdout == "set()\n"
