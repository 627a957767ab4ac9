import pytest
from hypothesis import given
from hypothesis import strategies as st

from kandev.acp.capabilities import Capabilities, Choice
from kandev.agents.launch.model_rule import ModelDecision, ModelPolicy, decide, describe, judge_change

names = st.sampled_from(["a", "b", "c", "A"])
policies = st.builds(ModelPolicy, names | st.just(""), names | st.just(""), st.booleans())
gone = st.dictionaries(names, st.just("Gone."))


def allows(policy, model):
    return not policy.model or policy.auto_fallback or model in (policy.model, policy.fallback_model)


@given(policies, gone, names)
def test_only_a_model_that_the_profile_allows_runs_and_never_silently(policy, unavailable, reported):
    decision = decide(policy, unavailable, reported)
    assert decision.requested == policy.model
    if decision.refused:
        assert not policy.auto_fallback
        assert {policy.model, policy.fallback_model} - {""} <= set(unavailable)
    else:
        assert allows(policy, decision.effective)
        assert decision.fell_back == (policy.model in unavailable)
        assert decision.reason or not decision.fell_back


@given(policies, gone, names)
def test_a_change_is_refused_exactly_when_the_profile_does_not_allow_it(policy, unavailable, reported):
    changed = judge_change(policy, decide(policy, unavailable, "c"), reported)
    assert changed.refused != allows(policy, reported)
    assert changed.refused or changed.effective == reported


@given(policies, gone)
def test_a_report_of_the_same_model_or_of_none_changes_nothing(policy, unavailable):
    decision = decide(policy, unavailable, "c")
    assert judge_change(policy, decision, decision.effective) is decision
    assert judge_change(policy, decision, "") is decision


@pytest.mark.parametrize(
    ("policy", "reported", "outcome"),
    [
        (ModelPolicy("a"), "b", "refused"),
        (ModelPolicy("a", "b"), "b", "fallback"),
        (ModelPolicy("a", "b"), "c", "refused"),
        (ModelPolicy("a", "b", auto_fallback=True), "b", "auto_fallback"),
        (ModelPolicy(), "b", "agent_default"),
    ],
)
def test_outcome_of_a_change(policy, reported, outcome):
    assert judge_change(policy, decide(policy, {}, "a"), reported).outcome == outcome


def test_a_model_that_a_person_switched_to_stays_allowed():
    chosen = ModelDecision("as_requested", "b", "b")
    assert judge_change(ModelPolicy("a"), chosen, "b") is chosen


def test_a_warning_says_what_was_asked_for_what_runs_and_why():
    decision = decide(ModelPolicy("a", "b"), {"a": "The agent does not offer “a”."}, "b")
    assert describe(decision, "Careful", Capabilities()) == (
        "The profile “Careful” asks for the model “a”. The agent does not offer “a”. "
        "The profile's fallback, “b”, runs instead."
    )


def test_a_refusal_shortens_a_long_list_of_models():
    capabilities = Capabilities(models=tuple(Choice(f"m{n}", "") for n in range(300)))
    assert "m11 and 288 more." in describe(decide(ModelPolicy("a"), {"a": "Gone."}, ""), "Careful", capabilities)


def test_a_switch_that_plan_mode_forces_is_refused_with_its_cause_and_the_way_out():
    policy = ModelPolicy("haiku")
    refused = judge_change(policy, decide(policy, {}, "haiku"), "sonnet", to_plan=True)
    account = describe(refused, "Quick", Capabilities())
    assert refused.refused
    assert "Plan mode made the agent switch to “sonnet”" in account
    assert "Make “sonnet” the profile's model or its fallback" in account
