from html.parser import HTMLParser

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from kandev.agents.services import update_profile
from kandev.core import records
from kandev.preferences.models import UserSettings
from kandev.preferences.services import settings_of, update_settings
from kandev.projects.services import create_workspace
from tests.markup import squeezed

URL = "/settings/task-actions/"
CHOICE = "mcp_task_agent_profile_default"


class Page(HTMLParser):
    """A drawn page, with what a browser would submit from it."""

    def __init__(self, client, response=None):
        super().__init__()
        self.client, self.response = client, response or client.get(URL)
        self.values, self.select = {}, None
        self.text = self.response.content.decode()
        self.feed(self.text)

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        if tag == "select":
            self.select = attrs["name"]
        elif tag == "option" and "selected" in attrs:
            self.values[self.select] = attrs["value"]
        elif tag == "input" and (attrs["type"] not in ("checkbox", "radio") or "checked" in attrs):
            self.values[attrs["name"]] = attrs.get("value", "on" if attrs["type"] == "checkbox" else "")

    def save(self, typed):
        data = {name: value for name, value in (self.values | typed).items() if value is not None}
        return Page(self.client, self.client.post(URL, data, headers={"HX-Request": "true"}))

    @property
    def state(self):
        return self.response.context["bar"].state

    def preview(self, policy):
        return squeezed(self.text).partition(f'<ul class="rows" data-preview="{policy}">')[2].partition("</ul>")[0]


@pytest.fixture
def client(client, owner):
    client.force_login(owner)
    return client


def fallback(profile):
    return f"profile-{profile.pk}-fallback_model"


def automatic(profile):
    return f"profile-{profile.pk}-auto_fallback"


def list_models(profile, *models):
    records.update(profile.agent, models=[{"id": model, "name": model, "description": ""} for model in models])


@pytest.mark.parametrize(
    ("name", "typed", "stored"),
    [
        (CHOICE, "workspace_default", "workspace_default"),
        ("confirm_task_archive", None, False),
        ("max_running_agents", "8", 8),
        ("max_spawn_depth", "0", 0),
        ("max_auto_started_tasks", "2", 2),
        ("max_spawned_tasks", "50", 50),
    ],
)
def test_each_setting_is_saved_alone(client, owner, name, typed, stored):
    before = settings_of(owner).as_dict()
    assert Page(client).save({name: typed}).state == "saved"
    assert settings_of(owner).as_dict() == before | {name: stored}


def test_a_stale_page_undoes_nothing(client, owner, make_profile):
    profile = make_profile()
    page = Page(client)
    update_settings(owner, **{CHOICE: "workspace_default"}, confirm_task_archive=False)
    update_profile(owner, profile, auto_fallback=True)
    added = make_profile("Added since", auto_fallback=True, fallback_model="demo-costly")

    after = page.save({"max_running_agents": "8", fallback(profile): "demo-costly"})

    saved = settings_of(owner)
    assert (getattr(saved, CHOICE), saved.confirm_task_archive) == ("workspace_default", False)
    assert (saved.max_running_agents, after.values[CHOICE]) == (8, "workspace_default")
    for row in (profile, added):
        row.refresh_from_db()
        assert (row.fallback_model, row.auto_fallback) == ("demo-costly", True)


def test_a_conflict_saves_nothing_until_the_user_saves_again(client, owner):
    page = Page(client)
    update_settings(owner, max_running_agents=9)

    refused = page.save({"max_running_agents": "7", CHOICE: "workspace_default"})
    assert (refused.state, refused.values["max_running_agents"]) == ("failed", "7")
    assert "Changed elsewhere to <strong>9</strong>" in refused.text
    assert (settings_of(owner).max_running_agents, getattr(settings_of(owner), CHOICE)) == (9, "current_task")

    assert refused.save({}).state == "saved"
    assert (settings_of(owner).max_running_agents, getattr(settings_of(owner), CHOICE)) == (7, "workspace_default")


def test_a_refusal_undoes_the_whole_save(client, owner, make_profile, published, django_capture_on_commit_callbacks):
    first, second = make_profile("First"), make_profile("Second")
    typed = {CHOICE: "workspace_default", fallback(first): "demo-costly", fallback(second): "x" * 301}
    with django_capture_on_commit_callbacks(execute=True):
        refused = Page(client).save(typed)

    first.refresh_from_db()
    assert (getattr(settings_of(owner), CHOICE), first.fallback_model, published) == ("current_task", "", [])
    assert refused.state == "failed"
    assert "at most 300 characters" in refused.text
    assert typed.items() <= refused.values.items()
    assert (refused.values[f"baseline:{CHOICE}"], refused.values[f"baseline:{fallback(first)}"]) == ("current_task", "")


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({CHOICE: "cheapest"}, "That is not one of the choices."),
        ({"max_running_agents": "0"}, "Enter a whole number from 1 to 500."),
        ({"max_spawn_depth": ""}, "Enter a whole number from 0 to 100."),
    ],
)
def test_a_bad_value_is_refused(client, typed, message):
    refused = Page(client).save(typed | {"confirm_task_archive": None})
    assert refused.state == "failed"
    assert message in refused.text
    assert not UserSettings.objects.exists()


def test_an_unknown_stored_choice_shows_as_the_default_and_blocks_nothing(client, owner):
    update_settings(owner)
    UserSettings.objects.update(**{CHOICE: "from_the_future"})
    page = Page(client)
    assert page.values[CHOICE] == "current_task"
    assert page.save({"confirm_task_archive": None}).state == "saved"


def test_a_post_of_one_value_keeps_the_rest(client, owner, make_profile):
    profile = make_profile(auto_fallback=True)
    response = client.post(URL, {CHOICE: "workspace_default"})
    profile.refresh_from_db()
    assert (response.status_code, response.url) == (302, URL)
    assert getattr(settings_of(owner), CHOICE) == "workspace_default"
    assert settings_of(owner).confirm_task_archive
    assert profile.auto_fallback


def test_a_save_is_published_after_its_commit(client, owner, published, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        Page(client).save({CHOICE: "workspace_default"})
        assert published == []
    [event] = published
    assert (event.name, event.data) == ("user.settings.updated", {"settings": settings_of(owner).as_dict()})


def test_a_redraw_saves_nothing(client):
    redrawn = Page(client).save({CHOICE: "workspace_default", "redraw": "live"})
    assert (redrawn.state, redrawn.values[CHOICE]) == ("unsaved", "workspace_default")
    assert not UserSettings.objects.exists()


def test_a_change_to_a_profile_deleted_meanwhile_is_reported(client, make_profile):
    profile = make_profile()
    page = Page(client)
    profile.delete()
    refused = page.save({automatic(profile): "on", CHOICE: "workspace_default"})
    assert "was deleted elsewhere" in refused.text
    assert not UserSettings.objects.exists()
    assert refused.save({}).state == "saved"


def test_a_gone_fallback_stays_selected_and_outlives_the_switch(client, make_profile):
    profile = make_profile(fallback_model="demo-retired")
    list_models(profile, "demo-cheap")
    page = Page(client)
    assert page.values[fallback(profile)] == "demo-retired"
    assert "demo-retired (unavailable)" in page.text

    page.save({automatic(profile): "on", fallback(profile): None})
    profile.refresh_from_db()
    assert (profile.fallback_model, profile.auto_fallback) == ("demo-retired", True)


def test_a_member_sees_the_summaries_and_changes_only_their_own_settings(client, owner, member, make_profile):
    profile = make_profile(fallback_model="demo-costly")
    client.force_login(member)
    page = Page(client)
    assert "<strong>Fallback:</strong> demo-costly" in page.text
    assert fallback(profile) not in page.values

    assert page.save({automatic(profile): "on"}).state == "failed"
    assert page.save({CHOICE: "workspace_default"}).state == "saved"
    profile.refresh_from_db()
    assert (profile.fallback_model, profile.auto_fallback) == ("demo-costly", False)
    assert [getattr(settings_of(user), CHOICE) for user in (owner, member)] == ["current_task", "workspace_default"]


def test_the_preview_names_the_winner_or_the_way_out(client, owner, workspace, make_profile):
    repair = f'href="/settings/workspaces/{workspace.pk}/"'
    assert repair in Page(client).preview("workspace_default")

    records.update(workspace, default_agent_profile=make_profile("Cheap"))
    page = Page(client)
    assert "<strong>Cheap</strong> <code>demo-cheap</code>" in page.preview("workspace_default")
    assert "The creating task’s profile and model" in page.preview("current_task")
    assert repair not in page.text

    costly = make_profile("Costly")
    workflow = records.update(workspace.workflows.get(), agent_profile=costly)
    assert f"Set on the workflow “{workflow.name}”" in Page(client).preview("workspace_default")

    update_profile(owner, costly, enabled=False, force=True)
    warning = Page(client).preview("workspace_default")
    assert "is disabled" in warning
    assert repair in warning


def test_the_number_of_queries_is_fixed(client, owner, make_profile):
    def queries_after_adding(count):
        for _ in range(count):
            workspace = records.update(create_workspace(owner, name="Shop"), default_agent_profile=make_profile())
            workflow = records.update(workspace.workflows.get(), agent_profile=make_profile())
            records.update(workflow.start_step(), agent_profile=make_profile())
        with CaptureQueriesContext(connection) as queries:
            client.get(URL)
        return len(queries)

    assert queries_after_adding(1) == queries_after_adding(5) <= 15


def test_among_many_profiles_only_the_opened_one_has_fields(client, make_profile):
    first, *_, last = [make_profile(f"Profile {number}", auto_fallback=True) for number in range(11)]
    switch = f"profile-{last.pk}-auto_fallback"
    assert switch not in Page(client).values

    opened = Page(client).save({"redraw": f"profile-{last.pk}"})
    saved = opened.save({switch: None})

    assert [name for name in opened.values if name.startswith("profile-") and "auto" in name] == [switch]
    assert (saved.state, saved.values[f"baseline:{switch}"]) == ("saved", "")
    first.refresh_from_db()
    last.refresh_from_db()
    assert (first.auto_fallback, last.auto_fallback) == (True, False)
