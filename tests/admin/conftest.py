from html.parser import HTMLParser

import pytest
from django.urls import reverse

from kandev.tasks.create import create_task


class Controls(HTMLParser):
    """What a browser would submit from a page, with nothing touched."""

    def __init__(self, html):
        super().__init__()
        self.values, self.select, self.textarea = {}, None, None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        name, kind = attributes.get("name"), attributes.get("type")
        if tag == "select":
            self.select = name
        elif tag == "option" and "selected" in attributes:
            self.values.setdefault(self.select, []).append(attributes["value"])
        elif tag == "textarea":
            self.textarea = name
        elif tag == "input" and name and kind != "submit":
            if kind not in ("checkbox", "radio"):
                self.values[name] = attributes.get("value", "")
            elif "checked" in attributes:
                self.values[name] = attributes.get("value", "on")

    def handle_data(self, data):
        if self.textarea:
            self.values[self.textarea], self.textarea = data.removeprefix("\n").replace("\n", "\r\n"), None


class Page:
    def __init__(self, client, address, response):
        assert response.status_code == 200
        self.client, self.address, self.response, self.text = client, address, response, response.text

    def submit(self, **typed):
        """The page that follows. `None` clears a checkbox."""
        values = {name: value for name, value in (Controls(self.text).values | typed).items() if value is not None}
        return Page(self.client, self.address, self.client.post(self.address, values, follow=True))

    @property
    def errors(self):
        return {} if self.response.redirect_chain else self.response.context["adminform"].form.errors

    def save(self, **typed):
        assert self.submit(**typed).errors == {}


class Admin:
    def __init__(self, client):
        self.client = client

    def address(self, subject, view):
        arguments = [] if isinstance(subject, type) else [subject.pk]
        return reverse(f"admin:{subject._meta.app_label}_{subject._meta.model_name}_{view}", args=arguments)

    def open(self, subject, view="change", query=""):
        address = self.address(subject, view) + query
        return Page(self.client, address, self.client.get(address))

    def act(self, action, *records):
        address = self.address(type(records[0]), "changelist")
        chosen = {"action": action, "_selected_action": [record.pk for record in records]}
        return Page(self.client, address, self.client.post(address, chosen, follow=True))

    def confirm_deletion(self, record, bulk):
        return self.act("delete_selected", record) if bulk else self.open(record, "delete")


@pytest.fixture
def admin(client, owner):
    client.force_login(owner)
    return Admin(client)


@pytest.fixture
def task(owner, workspace, make_profile):
    return create_task(owner, workspace_id=workspace.pk, title="Fix login", agent_profile_id=make_profile().pk)
