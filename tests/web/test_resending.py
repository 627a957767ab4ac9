"""A form without JavaScript, after a refusal, a sign-out or a new sign-in."""

from html.parser import HTMLParser

import pytest
from django.test import Client

from kandev.accounts.credentials import issue_link
from kandev.preferences.services import settings_of
from kandev.tasks.create import create_task
from kandev.tasks.models import Task

SETTINGS = "/settings/task-actions/"
OURS = {"Origin": "http://testserver"}


class Fields(HTMLParser):
    """What a browser would submit from a page's inputs and text areas."""

    def __init__(self, response):
        super().__init__()
        self.values, self.area = {}, None
        self.feed(response.text)

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        if tag == "input":
            self.values[attrs["name"]] = attrs.get("value", "")
        self.area = attrs["name"] if tag == "textarea" else None

    def handle_data(self, data):
        if self.area:
            self.values[self.area], self.area = data.removeprefix("\n"), None


def sign_in(browser, user):
    link = issue_link(user)
    return browser.post(link, Fields(browser.get(link)).values)


def token(browser):
    return {"csrfmiddlewaretoken": browser.cookies["kandev_csrf"].value}


@pytest.fixture
def browser(owner):
    browser = Client(enforce_csrf_checks=True, headers=OURS)
    sign_in(browser, owner)
    return browser


def test_open_pages_still_save_after_the_link_of_a_new_start(browser, owner):
    before = token(browser)
    sign_in(browser, owner)
    assert browser.post(SETTINGS, before | {"max_running_agents": "7"}).status_code == 302
    assert settings_of(owner).max_running_agents == 7


def test_a_form_survives_being_signed_out_and_signing_in(browser, owner, steps):
    typed = token(browser) | {"title": "Fix <b> & more", "step": steps["Backlog"].pk}
    browser.post("/sign-out/", token(browser))
    signed_out = browser.post("/tasks/add/", typed)
    assert "You are signed out" in signed_out.text
    sign_in(browser, owner)
    stale = browser.post("/tasks/add/", Fields(signed_out).values)
    assert (stale.status_code, Task.objects.count()) == (403, 0)
    assert "send it as owner" in stale.text
    assert browser.post("/tasks/add/", Fields(stale).values).status_code == 302
    assert Task.objects.get().title == "Fix <b> & more"


@pytest.mark.parametrize("headers", [{"Origin": "http://elsewhere.invalid"}, {"Origin": "null"}, {}])
def test_a_form_of_another_site_is_not_offered_for_sending(owner, headers):
    browser = Client(enforce_csrf_checks=True, headers=headers)
    browser.force_login(owner)
    refused = browser.post("/tasks/add/", {"title": "Planted words"})
    assert refused.status_code == 403
    assert "Planted words" not in refused.text


def test_a_page_saves_nothing_as_another_user(browser, owner, member):
    before = token(browser)
    sign_in(browser, member)
    for sent in (before, token(browser) | {"page_user": owner.browser_id}):
        assert browser.post(SETTINGS, sent | {"max_running_agents": "7"}).status_code == 403
    assert settings_of(member).max_running_agents == 4


def test_secrets_are_asked_for_again_and_not_drawn(browser):
    secrets = ["new_password1", "url", "secret-1f-value", "local_path"]
    page = browser.post("/settings/access/", dict.fromkeys(secrets, "https://me:hunter2@forge.invalid/a b"))
    assert "hunter2" not in page.text
    assert page.text.count('type="password"') == len(secrets)


def test_a_refused_message_is_given_back(browser, owner, steps):
    task = create_task(owner, workflow_step_id=steps["Backlog"].pk, title="No profile")
    typed, address = token(browser) | {"text": "\nOne\n</textarea>"}, f"/tasks/{task.pk}/send/"
    refused = browser.post(address, typed, headers={"Referer": task.get_absolute_url()})
    assert "Send again" in refused.text
    assert Fields(refused).values["text"] == typed["text"]
    gone = browser.post("/tasks/gone/send/", typed)
    assert (gone.status_code, Fields(gone).values["text"]) == (404, typed["text"])
    assert "Send again" not in gone.text


@pytest.mark.parametrize(("wanted", "reached"), [("/?q=a%26b", "/?q=a%26b"), ("//elsewhere.invalid/", "/")])
def test_a_link_leads_back_to_the_page_that_asked_for_a_sign_in(client, owner, wanted, reached):
    client.get("/sign-in/", {"next": wanted})
    assert client.post(issue_link(owner)).url == reached
    assert client.post(issue_link(owner)).url == "/"
