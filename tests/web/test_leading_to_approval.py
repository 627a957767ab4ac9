"""Whatever asks for a turn with rights that nobody has approved leads to the approval, which shows the gain."""

import json

import pytest

from kandev.review.comments import add_comment
from kandev.sessions.models import Ending
from kandev.tasks import delegating, stopping
from kandev.tasks.caller import Caller
from kandev.tasks.create import create_task
from tests.markup import words_of
from tests.tasks.turns import begin


@pytest.fixture
def task(client, owner, workspace, make_profile):
    """Its agent has given it a freer profile, and has then failed."""
    client.force_login(owner)
    task = create_task(
        owner, workspace_id=workspace.pk, title="Tidy", agent_profile_id=make_profile().pk, start_agent=True
    )
    begin(task)
    variables = [{"key": "TOKEN", "value": "hunter2"}]
    free = make_profile("Free", cli_flags=["--yo\u202elo"], command_prefix="su\u202edo", env_vars=variables)
    delegating.update_task(Caller(owner, task.latest_session), "self", agent_profile_id=free.pk)
    task.refresh_from_db()
    stopping.fail(task, Ending.FAILED, error="It broke.", code="agent_exited")
    return task


@pytest.fixture(params=["retry", "message", "comments", "move menu", "card menu", "drag"])
def ask(request, client, owner, task, steps):
    step = steps["In Progress"].pk
    if request.param == "comments":
        add_comment(owner, task, "Rename it")
    elif request.param in ("move menu", "card menu", "drag"):
        client.post(f"/tasks/{task.pk}/move/", {"step": steps["Backlog"].pk})
    path, fields = {
        "retry": ("do/start", {}),
        "message": ("send", {"text": "Go on"}),
        "comments": ("comments/send", {}),
        "move menu": ("move", {"step": step}),
        "card menu": ("place", {"step": step}),
        "drag": ("place", {"step": step, "above": ""}),
    }[request.param]
    return lambda **options: client.post(f"/tasks/{task.pk}/{path}/", fields, **options)


def from_page(path):
    return {"HX-Request": "true", "HX-Current-URL": f"http://testserver{path}"}


def test_without_javascript_it_opens_the_approval(ask, task):
    page = ask(follow=True, headers={"Referer": "http://testserver/inbox/"})
    assert page.redirect_chain == [(task.get_absolute_url(), 302)]
    assert "“Tidy” has not started" in words_of(page) and "This task waits for your approval" in words_of(page)


def test_another_page_says_so_and_links_to_it(ask, task):
    toast = json.loads(ask(headers=from_page("/"))["HX-Trigger"])["toast"]
    assert ("needs your approval" in toast["value"], toast["link"]["url"]) == (True, task.get_absolute_url())


@pytest.mark.parametrize(("query", "said"), [("", False), ("?tab=details", True)])
def test_the_tasks_own_page_says_so_only_where_the_approval_may_be_hidden(client, task, query, said):
    answer = client.post(f"/tasks/{task.pk}/do/start/", headers=from_page(task.get_absolute_url() + query))
    assert ("toast" in json.loads(answer["HX-Trigger"])) == said


def test_an_admin_sees_the_flags_prefix_and_variables_and_a_member_that_they_differ(client, task, member, workspace):
    client.post(f"/tasks/{task.pk}/do/start/")
    gain = ("--yo<U+202E>lo", "su<U+202E>do", "TOKEN")
    in_admin = client.post("/admin/tasks/task/", {"action": "approve", "_selected_action": [task.pk]})
    for page in (client.get("/inbox/"), client.get(task.get_absolute_url()), in_admin):
        assert all(words in words_of(page) for words in gain)
        assert "hunter2" not in page.text and "\u202e" not in page.text
    workspace.members.add(member)
    client.force_login(member)
    text = words_of(client.get(task.get_absolute_url()))
    assert "has other" in text and not any(words in text for words in gain)
