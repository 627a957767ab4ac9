from hypothesis import given
from hypothesis import strategies as st

from kandev.tasks.profile_rule import Holding, choose, obstacle

SOURCES = ["current_task", "workflow_step", "workflow", "workspace"]


def holding(source):
    held = st.builds(
        Holding, st.just(source), st.just(f"{source}-profile"), problem=st.sampled_from(["", "disabled", "deleted"])
    )
    return st.just(Holding(source)) | held


holdings = st.fixed_dictionaries({source: holding(source) for source in SOURCES})


@given(holdings, st.sampled_from([("current_task", SOURCES), ("workspace_default", SOURCES[1:])]))
def test_the_first_source_that_is_set_wins_whether_or_not_it_can_run(holdings, case):
    policy, order = case
    first = next((source for source in order if holdings[source].profile_id), "")
    choice = choose(policy, holdings)
    assert choice.source == first
    assert choice.usable == bool(first and not holdings[first].problem)
    assert bool(obstacle(choice)) != choice.usable
    assert [entry["source"] for entry in choice.trace] == (order[: order.index(first) + 1] if first else order)
    assert [entry["source"] for entry in choice.trace if entry["won"]] == ([first] if first else [])


@given(holdings, holding("current_task"))
def test_workspace_default_is_blind_to_the_current_task(holdings, other):
    assert choose("workspace_default", holdings) == choose("workspace_default", holdings | {"current_task": other})
