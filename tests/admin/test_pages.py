import re

import pytest
from axes.models import AccessAttempt
from django.apps import apps
from django.db import connection
from django.test.utils import CaptureQueriesContext

from kandev.accounts import receipts
from kandev.accounts.credentials import issue_link, issue_token
from kandev.accounts.models import ApiToken, SignInLink, User
from kandev.admin import site
from kandev.agents import services as profiles
from kandev.agents.models import AgentProfile, Executor
from kandev.history.models import Entry
from kandev.importers.models import ImportedRow
from kandev.notifications.targets import add_target
from kandev.preferences.services import update_settings
from kandev.projects.models import Repository
from kandev.projects.services import create_workspace
from kandev.runner.models import Lease
from kandev.sessions.models import Message, Prompt, Session, Turn
from kandev.tasks.create import create_task
from kandev.tasks.models import Approval, PendingReport, Task
from kandev.tasks.team import invite
from kandev.utilities.models import UtilityCall
from tests.tasks.turns import record_turn

SECRET = [{"key": "KEY", "value": "hunter2", "secret": True}]


@pytest.fixture
def populate(owner):
    """Adds one more of everything."""

    def add(name):
        user = User.objects.create_user(name)
        AccessAttempt.objects.create(username=name, failures_since_start=1)
        issue_token(user, name)
        issue_link(user)
        receipts.claim(user, name, "")
        add_target(user, "ntfy://localhost/hunter2").notifications.create(title=name)
        Entry.objects.create(user_name=name, source="page", action="created", kind="agent", name=name)
        invite(owner, name=name)
        agent = profiles.create_agent(owner, name=name, command=[name])
        profile = profiles.create_profile(owner, agent, name=name, env_vars=SECRET)
        set_up = profiles.create_executor_profile(owner, Executor.objects.first(), name=name, env_vars=SECRET)
        update_settings(user, default_utility_agent_profile=profile)
        workspace = create_workspace(user, name=name, default_agent_profile=profile, default_executor_profile=set_up)
        workspace.workflows.update(agent_profile=profile)
        workspace.workflows.get().steps.update(agent_profile=profile)
        Repository.objects.create(workspace=workspace, name=name, local_path=f"/{name}")
        task = create_task(user, workspace_id=workspace.pk, title=f"<b>{name}</b>", start_agent=True)
        task.attachments.create(media_type="image/gif", content=b"GIF89a")
        UtilityCall.objects.create(utility_id="builtin-pr-title", utility_name=name, user=user, task=task)
        task.comments.create(author=user, text=name)
        task.viewed_files.create(user=user, path=name, version="1")
        record_turn(task)
        task.approvals.create(
            kind="rights", reason=name, status="approved", decided_by=user, shown={"title": task.title}
        )
        PendingReport.objects.create(task=task)
        Lease.objects.create(task=task, runner=1)
        Session.objects.update(token_digest="d1" * 32)
        ImportedRow.objects.create(kind="task", source_id=name)

    return add


def test_every_model_has_a_section():
    assert {model for model in apps.get_models() if model.__module__.startswith("kandev.")} <= set(site._registry)


def test_every_page_opens_and_shows_no_secret(admin, populate):
    populate("one")
    pages = [admin.client.get("/admin/").text]
    for model, section in site._registry.items():
        record, listing = model.objects.last(), admin.open(model, "changelist")
        pages += [listing.text, admin.open(model, "changelist", "?q=one").text]
        pages += [admin.open(record, view).text for view in ("change", "history")]
        if section.has_add_permission(listing.response.wsgi_request):
            pages.append(admin.open(model, "add").text)
        if section.has_delete_permission(listing.response.wsgi_request, record):
            pages.append(admin.open(record, "delete").text)
    everything = "".join(pages)
    for link in set(re.findall(r'href="(/admin/[^"]+__exact=[^"]+)"', everything)):
        assert admin.client.get(link).status_code == 200, link

    assert "KEY (secret)" in everything
    hidden = ["hunter2", "gAAAA", "<b>one", "d1" * 32, ApiToken.objects.get().digest, SignInLink.objects.get().digest]
    assert [text for text in hidden if text in everything] == []


def test_lists_take_a_fixed_number_of_queries(admin, populate):
    def queries(model):
        with CaptureQueriesContext(connection) as captured:
            admin.open(model, "changelist")
        return len(captured)

    populate("one")
    few = {model: queries(model) for model in site._registry}
    populate("two")
    populate("three")
    assert {model: queries(model) for model in site._registry} == few


def test_what_ran_cannot_be_changed(admin, populate):
    populate("one")
    ran = (Session, Message, Prompt, Turn, Approval)
    for model in (*ran, ApiToken, SignInLink):
        assert admin.client.post(admin.address(model.objects.get(), "change")).status_code == 403
    for model in (*ran, ApiToken, SignInLink, Task):
        assert admin.client.post(admin.address(model, "add")).status_code == 403
    for model in ran:
        assert admin.client.post(admin.address(model.objects.get(), "delete"), {"post": "yes"}).status_code == 403


@pytest.mark.parametrize("model", [ApiToken, SignInLink])
def test_a_credential_can_be_revoked(admin, populate, model):
    populate("one")
    admin.open(model.objects.get(), "delete").submit()
    assert not model.objects.exists()


def test_signing_in_goes_through_kandevs_own_page(client, member, make_profile):
    assert client.get("/admin/tasks/task/", follow=True).redirect_chain[-1][0] == "/sign-in/?next=/admin/tasks/task/"
    client.force_login(member)
    assert client.get("/admin/", follow=True).status_code == 403
    client.post(f"/admin/agents/agentprofile/{make_profile().pk}/delete/", {"post": "yes"})
    assert AgentProfile.objects.live().exists()


def test_signing_out(admin):
    assert admin.client.post("/admin/logout/", follow=True).redirect_chain[-1][0].startswith("/sign-in/")
