"""What the server refuses before any view sees it."""

import json
from http.client import HTTPConnection

import pytest


@pytest.mark.parametrize(
    ("path", "headers", "body", "status"),
    [
        ("/mcp", {}, b"[" + b"[]," * 20_000 + b"[]]", 400),
        ("/health", {"Accept": "x" * 70_000}, b"", 431),
        (
            "/tasks/1/send/",
            {"Content-Type": "application/x-www-form-urlencoded", "Content-Length": "5000000"},
            b"",
            413,
        ),
    ],
    ids=["values", "headers", "form"],
)
def test_too_large(server, path, headers, body, status):
    connection = HTTPConnection("127.0.0.1", server.port, timeout=30)
    connection.request("POST", path, body, headers)
    response = connection.getresponse()
    assert response.status == status
    assert " than " in json.load(response)["error"]
    connection.close()
