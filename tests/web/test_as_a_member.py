"""A member is offered nothing that only an admin may do."""

import re
from collections import defaultdict
from html.parser import HTMLParser
from urllib.parse import parse_qs, urljoin, urlsplit

from django.db import transaction

from kandev.agents.services import create_agent
from kandev.projects.models import Workspace
from kandev.tasks.models import Task
from kandev.utilities.services import create_utility
from tests.everything import one_of_everything

ADMINS_ONLY = re.compile(r"only (an )?admins? (can|may)[^.]*\. Ask", re.IGNORECASE)
# These lead to a page that a member may read, but not to what they promise.
ADMINS_WORK = re.compile(r"Add a profile|Edit the profile|Refresh models|older or URL|play it again")
# These start an agent, send a message or end the session. The walk in tests/access holds that members may use them.
NOT_PRESSED = re.compile(r"/(try|test|improve|summarise|review|sign-out)/$")


class Offers(HTMLParser):
    """A page's links, and its POST forms with their values, other values that can be chosen, and buttons."""

    def __init__(self, html):
        super().__init__()
        self.links, self.form, self.select = set(), None, None
        self.forms = defaultdict(lambda: {"action": None, "values": {}, "changes": {}, "buttons": []})
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        self.links |= {given[name] for name in ("href", "hx-get") if given.get(name) and tag != "link"}
        if tag == "form":
            self.form = given.get("id") or str(self.getpos())
            self.forms[self.form]["action"] = given.get("action", "") if given.get("method") == "post" else None
        if tag == "select":
            self.select = None if "disabled" in given else given.get("name")
        if "disabled" in given or not (form := given.get("form", self.form)):
            return
        form, name, value = self.forms[form], given.get("name"), given.get("value") or ""
        if tag == "button" and given.get("type") != "button":
            form["buttons"].append((given.get("formaction"), {name: value} if name else {}))
        elif tag == "option" and self.select:
            form["values" if "selected" in given else "changes"][self.select] = value
        elif name and given.get("type") in ("checkbox", "radio"):
            form["values" if "checked" in given else "changes"][name] = value or "on"
        elif name and tag in ("input", "textarea"):
            form["values"][name] = value
            if given.get("type") != "hidden" and "readonly" not in given:
                form["changes"][name] = "7"

    def handle_endtag(self, tag):
        if tag == "form":
            self.form = None


def kind_of(address):
    """Addresses that differ only in ids are the same page."""
    parts = urlsplit(address)
    return re.sub(r"[0-9a-f]{12}|builtin-[\w-]+", "ID", parts.path), *sorted(parse_qs(parts.query))


def is_refused(client, address, values):
    with transaction.atomic():
        response = client.post(address, values, headers={"HX-Request": "true"})
        transaction.set_rollback(True)
    return response.status_code == 403 or bool(ADMINS_ONLY.search(response.text))


def crawl(client, start):
    """The kinds of page that were reached, and what they offer in vain."""
    waiting, seen, pressed, refused = [(address, "") for address in start], set(), set(), []
    while waiting:
        address, source = waiting.pop()
        if kind_of(address) in seen or not address.startswith("/") or address.startswith("/api/"):
            continue
        seen.add(kind_of(address))
        response = client.get(address, follow=True)
        if response.status_code in (403, 404):
            refused.append(f"{source} links to {address}")
        if not response["Content-Type"].startswith("text/html"):
            continue
        refused += [f"{address} says “{words}”" for words in ADMINS_WORK.findall(response.text)]
        offers = Offers(response.text)
        waiting += [(urljoin(address, link), address) for link in sorted(offers.links)]
        for form in offers.forms.values():
            presses = form["buttons"] + [(None, {name: value}) for name, value in form["changes"].items()]
            for action, values in presses if form["action"] is not None else ():
                target = urljoin(address, action or form["action"])
                press = (kind_of(target), *(kind_of(name) for name in values))
                if press not in pressed and not NOT_PRESSED.search(target):
                    pressed.add(press)
                    if is_refused(client, target, form["values"] | values):
                        refused.append(f"{address} posts {values} to {target}")
    return {kind[0] for kind in seen}, refused


def test_a_member_can_use_all_that_is_offered_before_anything_is_set_up(client, owner, member, workspace, steps):
    workspace.members.add(member)
    client.force_login(member)
    assert crawl(client, ["/", f"/tasks/new/?workflow={steps['Done'].workflow_id}"])[1] == []


def test_a_member_can_use_all_that_is_offered(client, owner, member, checkout):
    ids = one_of_everything(owner, checkout)
    Workspace.objects.get().members.add(member)
    for task in Task.objects.all():
        task.messages.create(
            session=task.latest_session, type="error", data={"code": "model_refused"}, sequence=10**6, revision=1
        )
    create_agent(owner, name="Missing", command=["no-such-agent"])
    create_utility(owner, name="Custom", prompt="Say hello", agent_profile_id=ids["profile_id"])
    client.force_login(member)
    reached, refused = crawl(client, ["/"])
    assert refused == []
    assert reached >= {"/tasks/ID/changes/", "/settings/workflows/ID/", "/settings/workspaces/repositories/ID/"}
