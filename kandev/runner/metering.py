"""Records what a turn used. A report counts however the turn ended, also when it arrives after a stop."""

from django.db import transaction

from kandev.acp.events import TurnResult, Usage
from kandev.acp.translate import MAX_MODELS_USED
from kandev.agents.launch.model_rule import ModelDecision
from kandev.core.records import store
from kandev.sessions import messages
from kandev.sessions.models import MessageType, ModelOutcome, Turn
from kandev.tasks import limits


@transaction.atomic
def record_usage(turn_id: str, usage: Usage) -> None:
    turns = Turn.objects.select_related("session__task")
    # The next turn may have begun, and taken over the running total, before the driver has heard of it.
    turn = turns.filter(session__turns=turn_id).last() or turns.get(pk=turn_id)
    if usage.cost_usd is not None:
        # The agent reports a running total. A lower total means that it has restarted from zero.
        before = turn.reported_total_usd if usage.cost_usd >= turn.reported_total_usd else 0
        spent = round((turn.cost_usd or 0) + usage.cost_usd - before, 8)
        if turn.session and spent != turn.cost_usd:
            messages.turn_changed(turn.session, turn.pk)
        store(turn, cost_usd=spent, reported_total_usd=usage.cost_usd)
    if session := turn.session:
        store(session, context_used=usage.used, context_size=usage.size)
        limits.enforce_budgets(session.task)


@transaction.atomic
def record_tokens(turn_id: str, result: TurnResult) -> None:
    turn = Turn.objects.select_related("session__task").get(pk=turn_id)
    used = list(result.models_used)
    store(turn, input_tokens=result.input_tokens, output_tokens=result.output_tokens, models_used=used)
    if session := turn.session:
        store(session, models_used=list(dict.fromkeys([*session.models_used, *used]))[-MAX_MODELS_USED:])


@transaction.atomic
def record_fallback(turn_id: str, ran: ModelDecision, account: str) -> None:
    """Mark a turn that ran wholly on another model. Turns in a row on the same one share a warning."""
    turn = Turn.objects.select_related("session__task").get(pk=turn_id)
    store(turn, effective_model=ran.effective, model_outcome=ran.outcome)
    if not (session := turn.session):
        return
    messages.turn_changed(session, turn.pk)
    if session.model_outcome == ModelOutcome.REFUSED:
        return  # its error says that the model changed
    store(
        session, effective_model=ran.effective, model_outcome=ran.outcome, fell_back=True, returns_to_model=ran.set_to
    )
    before = session.turns.exclude(pk=turn.pk).values_list("effective_model", "model_outcome").last()
    if before != (ran.effective, ran.outcome):
        messages.add_message(session, MessageType.WARNING, account, data=fallback_facts(ran))


def fallback_facts(decision: ModelDecision) -> dict[str, str]:
    return {
        "code": "model_fallback",
        "requested": decision.requested,
        "used": decision.effective,
        "reason": decision.reason,
    }
