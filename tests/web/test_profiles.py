import pytest

from kandev.agents.env_vars import reveal
from kandev.agents.launch.probe import probe_agent
from kandev.agents.models import AgentProfile, ExecutorProfile
from kandev.agents.services import catalogue_agent, update_profile
from kandev.core import records
from kandev.tasks.create import create_task
from kandev.web.choices import profile_choices, profile_label

SECRET = {"key": "TOKEN", "value": "hunter2", "secret": True}
TYPED = {"variables": "on", "variable": "secret-1", "secret-1-key": "TOKEN", "secret-1-value": "hunter2"}
DISABLE = {"baseline:enabled": "on"}


@pytest.fixture(autouse=True)
def _signed_in(client, owner):
    client.force_login(owner)


@pytest.fixture
def new_url(db):
    return f"/settings/agents/{catalogue_agent('demo').pk}/profiles/new/"


def url_of(profile):
    return f"/settings/agents/profiles/{profile.pk}/"


def test_a_new_profile_is_strict_and_asks_first(client, new_url):
    assert client.post(f"{new_url}?next=/", {"name": "Careful"}).url == "/"
    profile = AgentProfile.objects.get()
    assert (profile.name, profile.enabled, profile.mode, profile.auto_approve) == ("Careful", True, "", False)
    assert (profile.fallback_model, profile.auto_fallback) == ("", False)


@pytest.mark.parametrize("wanted", ["//elsewhere.invalid/", "/\\elsewhere.invalid", "javascript:alert(1)", "nowhere"])
def test_next_leads_only_to_a_page_of_ours(client, new_url, wanted):
    assert client.post(new_url, {"name": "Careful"}, query_params={"next": wanted}).url.startswith("/settings/agents/")


@pytest.mark.parametrize("fields", [{"name": " "}, {"name": "Long", "model": "m" * 301}])
def test_a_bad_profile_is_refused_at_its_field(client, new_url, fields):
    assert list(client.post(new_url, fields).context["form"].errors) == [list(fields)[-1]]
    assert not AgentProfile.objects.exists()


def test_listing_models_keeps_the_draft_and_saves_nothing(client, new_url):
    page = client.post(new_url, {"name": "Careful", "model": "demo-costly", "redraw": "list-models"}).text
    assert 'value="Careful"' in page
    assert '<option value="demo-costly" selected>' in page
    assert not AgentProfile.objects.exists()


def test_a_gone_model_and_mode_stay_marked_and_a_save_leaves_the_rest_alone(client, make_profile):
    profile = make_profile(model="old", mode="wild", cli_flags=["--fast"], env_vars=[{"key": "A", "value": "1"}])
    records.update(profile.agent, models=[{"id": "new", "name": "New"}])
    before = AgentProfile.objects.values().get()
    page = client.get(url_of(profile)).text
    assert '<option value="old" selected>old (unavailable)' in page
    assert '<option value="wild" selected>wild (unavailable)' in page

    client.post(url_of(profile), {"name": "Renamed", "model": "old", "mode": "wild"})
    assert AgentProfile.objects.values().get() == before | {"name": "Renamed"}


def test_disabling_first_lists_what_uses_the_profile(client, make_profile, workspace):
    profile = make_profile()
    records.update(workspace, default_agent_profile=profile)
    page = client.post(url_of(profile), DISABLE).text
    assert "Workspace “Shop”" in page
    assert "Save again" in page
    assert AgentProfile.objects.get().enabled
    client.post(url_of(profile), DISABLE | {"force": "on"})
    assert not AgentProfile.objects.get().enabled


def test_an_unused_profile_is_disabled_and_deleted_at_once(client, make_profile):
    profile = make_profile()
    client.post(url_of(profile), DISABLE)
    assert AgentProfile.objects.get().problem == "disabled"
    client.post(f"{url_of(profile)}delete/")
    assert AgentProfile.objects.get().problem == "deleted"
    assert client.get(url_of(profile)).status_code == 404


def rows_of(response):
    """What a browser would send back for the variables."""
    form = response.context["form"]
    data = {"variables": "on", "variable": [row.id for row in form.rows], "baseline:env_vars": form.initial["env_vars"]}
    data["known-variable"] = [row.id for row in form.saved_rows]
    for row in form.rows:
        data[f"{row.id}-key"] = row.key
        data |= {f"{row.id}-held": row.to_hold} if row.secret else {f"{row.id}-value": row.value}
    return data


@pytest.mark.parametrize("htmx", [{}, {"HX-Request": "true"}])
@pytest.mark.parametrize("cause", [{"redraw": "live"}, {"cli_flags": "'"}, {"model": "m" * 301}])
def test_a_typed_secret_is_not_drawn_again_and_is_not_lost(client, make_profile, cause, htmx):
    url = url_of(make_profile())
    page = client.post(url, TYPED | cause, headers=htmx)
    assert "TOKEN" in page.text
    assert "hunter2" not in page.text
    assert AgentProfile.objects.get().env_vars == []
    client.post(url, rows_of(page))
    assert reveal(AgentProfile.objects.get().env_vars) == {"TOKEN": "hunter2"}


def test_a_stale_page_does_not_undo_newer_variables(client, owner, make_profile):
    profile = make_profile(env_vars=[{"key": "A", "value": "1\n2"}])
    stale = rows_of(client.get(url_of(profile)))
    update_profile(owner, profile, env_vars=[SECRET])
    client.post(url_of(profile), stale | {"name": "Renamed"})
    edited = stale | {f"{stale['variable'][0]}-value": "3"}
    assert "changed elsewhere to “TOKEN”" in client.post(url_of(profile), edited).text
    profile.refresh_from_db()
    assert (profile.name, reveal(profile.env_vars)) == ("Renamed", {"TOKEN": "hunter2"})


def test_keep_mine_keeps_the_rows_that_only_another_tab_changed(client, owner, make_profile):
    def plain(**values):
        return [{"key": key, "value": value} for key, value in values.items()]

    profile = make_profile(env_vars=plain(BOTH="0", THEIRS="0", THEY_REMOVE="0", I_REMOVE="0"))
    mine = rows_of(client.get(url_of(profile)))
    mine[f"{mine['variable'][0]}-value"] = "mine"
    mine["variable"].pop()
    update_profile(owner, profile, env_vars=[*plain(BOTH="theirs", THEIRS="theirs", I_REMOVE="0"), SECRET])
    warned = client.post(url_of(profile), mine)
    assert "changed elsewhere" in warned.text
    kept = client.post(url_of(profile), rows_of(warned) | {"keep-mine": "env_vars"})
    client.post(url_of(profile), rows_of(kept))
    profile.refresh_from_db()
    assert reveal(profile.env_vars) == {"BOTH": "mine", "THEIRS": "theirs", "TOKEN": "hunter2"}


def test_a_secret_under_a_lost_key_is_marked(client, make_profile, settings):
    url = url_of(make_profile(env_vars=[SECRET]))
    assert "Missing" not in client.get(url).text
    settings.SECRETS_KEY = "another"
    assert "Missing" in client.get(url).text
    assert "Secret missing" in client.get("/settings/agents/").text


def test_a_member_sees_no_command_or_variable(client, member, make_profile):
    profile = make_profile(cli_flags=["--hidden"], env_vars=[{"key": "UNSEEN", "value": "1"}])
    client.force_login(member)
    page = client.get(url_of(profile)).text
    assert "--hidden" not in page
    assert "UNSEEN" not in page
    assert client.post(f"{url_of(profile)}duplicate/").status_code == 403


def test_copies_have_the_secrets_and_names_of_their_own(client, make_profile):
    url = url_of(make_profile(env_vars=[SECRET]))
    client.post(f"{url}duplicate/")
    copy = client.post(f"{url}duplicate/", follow=True).context["profile"]
    assert (copy.name, reveal(copy.env_vars)) == ("Cheap (copy 2)", {"TOKEN": "hunter2"})


def test_options_come_from_the_probe_and_a_gone_one_is_kept(client, make_profile):
    profile = make_profile(config_options={"old": "x"})
    probe_agent(profile.agent)
    assert "x (unavailable)" in client.get(url_of(profile)).text
    client.post(url_of(profile), {"option-effort": "high"})
    assert AgentProfile.objects.get().config_options == {"old": "x", "effort": "high"}


def test_the_preview_follows_the_draft(client, db):
    url = f"/settings/agents/{catalogue_agent('codex').pk}/profiles/new/"
    draft = {"redraw": "live", "command_prefix": "nice -n 5", "cli_flags": '-c "a b"'}
    preview = client.post(url, draft).context["form"].preview
    assert preview.command == "nice -n 5 codex-acp -c 'a b'"
    assert {"CODEX_CONFIG", "KANDEV_MCP_TOKEN"} < set(preview.added_variables)


def test_a_freer_mode_is_warned_of(client, new_url):
    assert "does more without asking" in client.post(new_url, {"mode": "auto", "redraw": "live"}).text


def test_an_executor_profile_is_added_and_edited(client):
    client.post("/settings/executors/worktree/new/", TYPED | {"name": "Node", "prepare_script": "a\r\nb"})
    profile = ExecutorProfile.objects.get(name="Node")
    url = f"/settings/executors/profiles/{profile.pk}/"
    assert "Bun" in client.post(url, rows_of(client.get(url)) | {"name": "Bun"}, follow=True).text
    profile.refresh_from_db()
    assert (profile.prepare_script, reveal(profile.env_vars)) == ("a\nb", {"TOKEN": "hunter2"})


@pytest.mark.parametrize(
    ("fields", "agent", "mark"),
    [
        ({}, {}, "model unavailable"),
        ({"fallback_model": "new"}, {}, "would run new"),
        ({"fallback_model": "older"}, {}, "model unavailable"),
        ({"fallback_model": "new", "auto_fallback": True}, {}, "would run the agent’s choice"),
        ({}, {"probe_code": "agent_signed_out"}, "agent not signed in"),
        ({}, {"command": ["/nowhere/agent"]}, "agent not installed"),
    ],
)
def test_pickers_say_what_would_happen(make_profile, django_assert_num_queries, fields, agent, mark):
    profile = make_profile(model="old", **fields)
    make_profile("Other")
    records.update(profile.agent, models=[{"id": "new", "name": "New"}], **agent)
    assert profile_label(profile) == f"Cheap · old ({mark})"
    with django_assert_num_queries(1):
        profile_choices("")


@pytest.mark.parametrize(("saved", "offered"), [("", ["", "opus"]), ("default", ["", "default", "opus"])])
def test_the_agents_default_model_is_offered_once(client, make_profile, saved, offered):
    profile = make_profile(model=saved)
    models = [{"id": "default", "name": "Default (recommended)"}, {"id": "opus", "name": "Opus"}]
    records.update(profile.agent, models=models)
    fields = client.get(url_of(profile)).context["form"].fields
    assert [value for value, _ in fields["model"].widget.choices] == offered
    assert ("default", "Default (recommended)") in fields["fallback_model"].widget.choices


@pytest.mark.parametrize(
    ("fields", "unfolded"),
    [
        ({}, False),
        ({"cli_flags": ["--fast"]}, True),
        ({"command_prefix": "nice"}, True),
        ({"env_vars": [SECRET]}, True),
        ({"config_options": {"effort": "high"}}, True),
    ],
)
def test_what_few_need_is_folded_unless_it_is_in_use(client, make_profile, fields, unfolded):
    page = client.get(url_of(make_profile(**fields))).text
    assert f'id="advanced"{" open" if unfolded else ""}>' in page


def test_a_profile_opened_from_a_task_leads_back_to_it(client, owner, workspace, make_profile):
    task, url = create_task(owner, workspace_id=workspace.pk, title="Fix it"), url_of(make_profile())
    way_back = f'href="/tasks/{task.pk}/"'
    assert way_back in client.get(f"{url}?task={task.pk}").text
    saved = client.post(f"{url}?task={task.pk}", {"name": "Fixed"}, headers={"HX-Request": "true"})
    assert way_back in saved.text
    for unknown in ("gone", "\0"):
        assert "Back to the task" not in client.get(url, {"task": unknown}).text
