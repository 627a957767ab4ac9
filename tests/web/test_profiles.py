import pytest

from kandev.core import records
from kandev.profiles.models import AgentProfile
from kandev.profiles.services import catalogue_agent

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
