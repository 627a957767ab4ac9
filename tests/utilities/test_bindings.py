import pytest
from django.db import IntegrityError
from hypothesis import given
from hypothesis import strategies as st

from kandev.accounts.credentials import issue_token
from kandev.agents.services import delete_agent, delete_profile
from kandev.core.records import update
from kandev.errors import Conflict, Forbidden, Invalid
from kandev.preferences.services import update_settings
from kandev.utilities import services
from kandev.utilities.binding_rule import Binding, Profile, normalise, resolve
from kandev.utilities.calls import profile_for
from kandev.utilities.models import Utility
from kandev.utilities.prompts import MAX_VALUE, fill

STATES = st.sampled_from(["inherit", "explicit", "unconfigured", "unheard-of"])
PROBLEMS = st.sampled_from(["", "disabled", "deleted"])


def commit_message():
    return Utility.objects.get(pk="builtin-commit-message")


def binding(utility):
    utility.refresh_from_db()
    return utility.profile_binding_state, utility.agent_profile_id


@pytest.fixture
def cheap(make_profile):
    return make_profile("Cheap")


@pytest.fixture
def default(owner, make_profile):
    profile = make_profile("Usual")
    update_settings(owner, default_utility_agent_profile=profile)
    return profile


@given(
    STATES, *(st.none() | st.builds(Profile, st.just(name), st.just(name), PROBLEMS) for name in ("bound", "default"))
)
def test_only_the_profile_that_the_state_names_ever_runs(state, bound, default):
    named = {"inherit": default, "explicit": bound}.get(state)
    resolution = resolve(state, bound, default)
    assert resolution.profile_id == (named.id if named and not named.problem else None)
    assert bool(resolution.obstacle) == (resolution.profile_id is None)


def test_built_ins_inherit_so_one_default_makes_them_all_work(owner, default):
    assert [(profile_for(owner, one), one.resolve(default).label) for one in Utility.objects.all()] == [
        (default, "Default (Usual)")
    ] * 8


def test_the_default_is_each_users_own_and_the_only_profile_is_never_picked(member, default):
    with pytest.raises(Conflict, match="choose a default"):
        profile_for(member, commit_message())


def test_a_custom_utility_needs_a_profile_of_its_own(owner, default, cheap):
    with pytest.raises(Invalid, match="profile of its own"):
        services.create_utility(owner, name="Mine", prompt="Hi")
    mine = services.create_utility(owner, name="Mine", prompt="Hi", agent_profile_id=cheap.pk)
    assert (profile_for(owner, mine), mine.resolve(default).label) == (cheap, "Cheap")
    with pytest.raises(Invalid, match="profile of its own"):
        services.update_utility(owner, mine, agent_profile_id=None)
    with pytest.raises(IntegrityError):
        Utility.objects.filter(pk=mine.pk).update(profile_binding_state="inherit", agent_profile=None)


@pytest.mark.parametrize("interface", ["service", "agent", "api", "admin", "admin bulk", "admin agent"])
def test_deleting_a_bound_profile_fails_closed_and_keeps_the_id(owner, client, cheap, interface):
    utility = services.update_utility(owner, commit_message(), agent_profile_id=cheap.pk)
    client.force_login(owner)
    token = {"Authorization": f"Bearer {issue_token(owner, 'test')[1]}"}
    bulk = {"action": "delete_selected", "_selected_action": [cheap.pk], "post": "yes"}
    {
        "service": lambda: delete_profile(owner, cheap, force=True),
        "agent": lambda: delete_agent(owner, cheap.agent, force=True),
        "api": lambda: client.delete(f"/api/v1/agent-profiles/{cheap.pk}?force=true", headers=token),
        "admin": lambda: client.post(f"/admin/agents/agentprofile/{cheap.pk}/delete/", {"post": "yes"}),
        "admin bulk": lambda: client.post("/admin/agents/agentprofile/", bulk),
        "admin agent": lambda: client.post(f"/admin/agents/agent/{cheap.agent_id}/delete/", {"post": "yes"}),
    }[interface]()
    assert binding(utility) == ("unconfigured", cheap.pk)
    assert utility.resolve(None).label == "Unavailable"
    with pytest.raises(Conflict, match="“Cheap”, was deleted"):
        profile_for(owner, utility)


def test_a_bound_profile_is_listed_before_it_is_deleted(owner, cheap):
    services.update_utility(owner, commit_message(), agent_profile_id=cheap.pk)
    with pytest.raises(Conflict, match="utility agent “Commit message”"):
        delete_profile(owner, cheap)


def test_deleting_the_default_leaves_rows_inheriting_until_another_is_chosen(owner, default, cheap):
    default.delete()
    assert binding(commit_message()) == ("inherit", None)
    with pytest.raises(Conflict, match="choose a default"):
        profile_for(owner, commit_message())
    update_settings(owner, default_utility_agent_profile=cheap)
    assert profile_for(owner, commit_message()) == cheap


@pytest.mark.parametrize("bound", [True, False])
def test_a_disabled_profile_fails_closed_only_while_it_is_disabled(owner, default, bound):
    before = binding(services.update_utility(owner, commit_message(), agent_profile_id=default.pk if bound else None))
    update(default, enabled=False)
    with pytest.raises(Conflict, match="disabled"):
        profile_for(owner, commit_message())
    update(default, enabled=True)
    assert (binding(commit_message()), profile_for(owner, commit_message())) == (before, default)


def test_an_unconfigured_row_stays_so_until_a_person_repairs_it(owner, default, cheap):
    Utility.objects.update(profile_binding_state="unconfigured")
    services.ensure_builtins()
    services.update_utility(owner, commit_message(), name="Renamed")
    services.reset_prompt(owner, commit_message())
    with pytest.raises(Conflict, match="no profile"):
        profile_for(owner, commit_message())
    assert binding(services.update_utility(owner, commit_message(), agent_profile_id=None)) == ("inherit", None)
    other = Utility.objects.get(pk="builtin-pr-title")
    assert binding(services.update_utility(owner, other, agent_profile_id=cheap.pk)) == ("explicit", cheap.pk)


def test_a_deleted_profile_cannot_be_bound_and_a_member_binds_nothing(owner, member, cheap):
    with pytest.raises(Forbidden):
        services.update_utility(member, commit_message(), agent_profile_id=cheap.pk)
    cheap.delete()
    with pytest.raises(Invalid, match="deleted"):
        services.update_utility(owner, commit_message(), agent_profile_id=cheap.pk)


@pytest.mark.parametrize(
    ("row", "live", "matches", "builtin", "custom"),
    [
        (("explicit", None), False, ["a"], ("explicit", "a"), ("explicit", "a")),
        (("explicit", None), False, [], ("inherit", None), ("unconfigured", None)),
        (("explicit", None), False, ["a", "b"], ("inherit", None), ("unconfigured", None)),
        (("explicit", "p"), True, ["a"], ("explicit", "p"), ("explicit", "p")),
        (("explicit", "p"), False, ["a"], ("unconfigured", "p"), ("unconfigured", "p")),
        (("unconfigured", "p"), True, ["a"], ("unconfigured", "p"), ("unconfigured", "p")),
        (("unconfigured", None), False, ["a"], ("unconfigured", None), ("unconfigured", None)),
    ],
)
def test_legacy_rows(row, live, matches, builtin, custom):
    assert normalise(Binding(*row), builtin=True, profile_is_live=live, matches=matches) == builtin
    assert normalise(Binding(*row), builtin=False, profile_is_live=live, matches=matches) == custom


@given(
    STATES,
    st.sampled_from([None, "live", "gone"]),
    st.booleans(),
    st.lists(st.sampled_from(["live", "live too"]), unique=True),
)
def test_normalising_is_idempotent(state, profile_id, builtin, matches):
    def once(row):
        return normalise(row, builtin=builtin, profile_is_live=row.profile_id not in (None, "gone"), matches=matches)

    assert once(once(Binding(state, profile_id))) == once(Binding(state, profile_id))


@given(st.text() | st.sampled_from(["{{TaskTitle}}", r"\1 \g<0>"]))
def test_a_value_is_substituted_once_as_text(value):
    assert (
        fill("<{{GitDiff}}|{{ TaskTitle }}|{{CommitLog}}>", {"git_diff": value, "task_title": "T"}) == f"<{value}|T|>"
    )


def test_an_oversized_diff_is_cut_and_the_prompt_says_so():
    prompt = fill("{{GitDiff}} End.", {"git_diff": "x" * (MAX_VALUE + 1)})
    assert (prompt.count("x"), "was cut" in prompt, prompt.endswith("End.")) == (MAX_VALUE, True, True)


def test_an_unknown_variable_is_refused_and_every_built_in_prompt_is_valid(owner):
    with pytest.raises(Invalid, match=r"\{\{GitDif\}\} is not a variable"):
        services.update_utility(owner, commit_message(), prompt="Describe {{GitDif}}")
    for utility in Utility.objects.all():
        assert not services.reset_prompt(owner, utility).edited
