from kandev.agents.launch.model_rule import ModelDecision
from kandev.runner import launches, metering
from tests.tasks import turns


def test_a_change_of_mode_as_the_turn_ends_keeps_its_mark(make_task, costly):
    claim, begun = turns.begin(make_task(agent_profile_id=costly.pk, start_agent=True))
    model = costly.model
    metering.record_fallback(begun.turn.pk, ModelDecision("fallback", model, "other", set_to=model), "It fell back.")
    launches.record_model(claim, ModelDecision("as_requested", model, model), "", "plan")

    begun.turn.refresh_from_db()
    assert (begun.turn.effective_model, begun.turn.model_outcome) == ("other", "fallback")
