import pytest

from kandev.agents.models import AgentProfile
from kandev.core import records
from kandev.core.bounds import MAX_TEXT
from kandev.errors import Invalid, NotFound
from kandev.projects.models import Workspace


def stored(profile):
    return AgentProfile.objects.get(pk=profile.pk)


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        pytest.param("", "blank", id="empty"),
        pytest.param(" \t", "blank", id="spaces"),
        pytest.param("x" * 201, "at most 200", id="long"),
        pytest.param("x" * (MAX_TEXT + 1), "Shorten it", id="huge"),
        pytest.param("a\0b", "NUL", id="nul"),
        pytest.param("a\ud800b", "broken character", id="surrogate"),
    ],
)
def test_bad_text_is_refused_by_field_and_nothing_is_made(db, name, reason):
    with pytest.raises(Invalid, match=reason) as refusal:
        records.create(Workspace(name=name))
    assert refusal.value.field == "name"
    assert not Workspace.objects.exists()


def test_a_name_is_trimmed_and_otherwise_kept(db):
    records.create(Workspace(name="  <b>Café</b> 🛒 '; --\n"))
    assert Workspace.objects.get().name == "<b>Café</b> 🛒 '; --"


def test_an_update_from_a_stale_copy_keeps_what_another_changed(make_profile):
    stale = make_profile()
    records.update(stored(stale), model="demo-costly")
    records.update(stale, name="Renamed")
    assert (stale.name, stale.model) == (stored(stale).name, stored(stale).model) == ("Renamed", "demo-costly")


def test_a_refused_update_changes_nothing_here_or_in_the_database(make_profile):
    profile = make_profile()
    with pytest.raises(Invalid):
        records.update(profile, model="demo-costly", name="")
    assert (profile.name, profile.model) == (stored(profile).name, stored(profile).model) == ("Cheap", "demo-cheap")


def test_a_stale_value_does_not_block_a_change_to_another_field(workspace, make_profile):
    profile = make_profile()
    records.update(workspace, default_agent_profile=profile)
    profile.delete()
    records.update(workspace, name="Renamed")
    assert (workspace.name, workspace.default_agent_profile_id) == ("Renamed", profile.pk)


def test_a_reference_to_nothing_is_refused(workspace):
    with pytest.raises(Invalid, match="no profile with the id 'gone'"):
        records.update(workspace, default_agent_profile_id="gone")


def test_only_a_write_that_is_kept_is_announced(make_profile, published, django_capture_on_commit_callbacks):
    profile = make_profile()
    with django_capture_on_commit_callbacks(execute=True):
        records.update(profile)
        with pytest.raises(Invalid):
            records.update(profile, name="")
        records.update(profile, name="Renamed")
        assert published == []
    assert [event.name for event in published] == ["agent_profile.updated"]


@pytest.mark.parametrize("pk", ["gone", "", None, 7, "\0", "\ud800"])
def test_an_odd_id_is_simply_not_found(workspace, pk):
    with pytest.raises(NotFound, match="There is no workspace with the id"):
        records.find(Workspace.objects.all(), pk)


def test_find_looks_only_where_it_is_told(workspace, member):
    assert records.find(Workspace.objects.all(), workspace.pk) == workspace
    with pytest.raises(NotFound):
        records.find(Workspace.objects.visible_to(member), workspace.pk)
