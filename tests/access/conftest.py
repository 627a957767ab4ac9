import json
from contextlib import contextmanager
from http.cookies import SimpleCookie

import pytest
from django.conf import settings
from django.db import connection, transaction
from django.test import Client

from kandev.accounts.credentials import digest, issue_token, user_for_token
from kandev.projects.services import create_workspace
from kandev.sessions.models import Clock, Session
from kandev.tasks.create import create_task
from kandev.tasks.models import Task
from tests.everything import MARKER, least_body, one_of_everything, references

SHARED = ("agent_id", "executor_id", "executor_profile_id", "profile_id", "purpose", "utility_id")
NUMBERS = ("message_id", "user_id")  # too short to search for


def rows():
    found = set()
    with connection.cursor() as cursor:
        for table in set(connection.introspection.table_names(cursor)) - {Clock._meta.db_table}:
            cursor.execute(f'SELECT * FROM "{table}"')
            found.update(f"{table} {row}" for row in cursor.fetchall())
    return found


def agent_token(task_id):
    Session.objects.filter(task_id=task_id).update(token_digest=digest(f"agent-{task_id}"))
    return f"agent-{task_id}"


class World:
    """The admin's workspace with one of everything, and an outsider who has a workspace and a task of their own."""

    def __init__(self, admin, outsider, checkout):
        self.ids = references(one_of_everything(admin, checkout))
        self.private = {value for name, value in self.ids.items() if name not in NUMBERS}
        self.private -= {self.ids[name] for name in SHARED}
        self.admins_agent = agent_token(self.ids["task_id"])
        self._client = Client()
        self.admin = self._credentials(admin)
        self._theirs = rows()

        workspace = create_workspace(outsider, name="Elsewhere", default_agent_profile_id=self.ids["profile_id"])
        task, blocker = (create_task(outsider, workspace_id=workspace.pk, title=t, start_agent=True) for t in "AB")
        step = Task.objects.get(pk=task.pk).workflow_step
        own = {"workspace_id": workspace.pk, "workflow_id": step.workflow_id, "step_id": step.pk, "task_id": task.pk}
        self.own_ids = references(self.ids | own | {"blocker_id": blocker.pk})
        self.outsiders_agent = agent_token(task.pk)

        self.outsider = self._credentials(outsider)
        self._before = rows()
        self._theirs &= self._before  # signing in has changed the outsider's own row

    def _credentials(self, user):
        self._client.cookies = SimpleCookie()
        self._client.force_login(user)
        token = issue_token(user, "Walk")[1]
        user_for_token(token)  # its first use is recorded
        return {"token": token, "cookie": self._client.session.session_key}

    def request(self, method, address, *, token="", cookie="", ids=None, values=None, key=""):
        """A request that is good enough to get past the check of its input. `values` go in its query and body."""
        ids = ids or self.ids
        admin_parts = {"object_id": ids["task_id"], "app_label": "board", "content_type_id": 1, "id": 1, "url": "x"}
        path = address.format(**ids, **admin_parts, action="stop", secret="wrong")
        self._client.cookies = SimpleCookie({settings.SESSION_COOKIE_NAME: cookie} if cookie else {})
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        headers |= {"Idempotency-Key": key} if key else {}
        if address.startswith("/api/"):
            body = json.dumps(least_body(method, address, ids) | (values or {}))
            query = {"path": "x"} | (values or {})
            return self._client.generic(method, path, body, "application/json", headers=headers, query_params=query)
        query = {name: ids[f"{name}_id"] for name in ("workspace", "workflow", "step")} | (values or {})
        if method == "POST":
            form = {"title": "x", "name": "x", "text": "x"} | query
            return self._client.post(path, form, headers=headers, query_params=query)
        return self._client.get(path, query, headers=headers)

    @contextmanager
    def attempt(self):
        with transaction.atomic():
            yield
            transaction.set_rollback(True)

    def writes(self):
        return sorted(rows() ^ self._before)

    def trespasses(self):
        """The admin's rows that have changed, and new rows that name or quote the admin's."""
        now = rows()
        return [*self._theirs - now, *filter(self.gives_away, now - self._before)]

    def gives_away(self, text):
        return any(word in text.lower() for word in (MARKER, *self.private))


@pytest.fixture
def world(owner, member, checkout, published, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        return World(owner, member, checkout)
