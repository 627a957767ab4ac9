import json

import pytest
from django.test import Client

from kandev.accounts.credentials import issue_token
from tests import harness


class InProcess(harness.Client):
    """The harness's client, on Django's test client instead of a server."""

    def __init__(self, user):
        super().__init__(None, issue_token(user, "Tests")[1])
        self.http = Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {self.token}"})

    def send(self, method, path, body=None):
        data = body if isinstance(body, bytes) else b"" if body is None else json.dumps(body)
        response = self.http.generic(method, path, data, "application/json")
        return response.status_code, response.json()

    def refused(self, status, method, path, body=None):
        actual, answer = self.send(method, f"/api/v1{path}", body)
        assert actual == status, answer
        assert answer["error"] and answer["code"]
        return answer


@pytest.fixture
def as_owner(owner):
    return InProcess(owner)


@pytest.fixture
def as_member(member):
    return InProcess(member)


@pytest.fixture
def task(as_owner, workspace, make_profile):
    return as_owner.post("/tasks", workspace_id=workspace.pk, title="Fix login", agent_profile_id=make_profile().pk)
