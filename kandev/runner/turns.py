"""What a driver writes as a turn goes along. Each raises `Lost` once the session is no longer the driver's."""

from dataclasses import dataclass

from django.db import transaction

from kandev.acp.events import TurnResult, Usage
from kandev.errors import Refusal
from kandev.notifications import outbox
from kandev.runner.briefing import with_briefing, with_step_rules
from kandev.runner.claims import Claim
from kandev.sessions import attachments, messages
from kandev.sessions.models import Message, MessageType, Session, SessionState, Status
from kandev.sessions.states import end_session, settle, store
from kandev.tasks import budgets, flow
from kandev.usage import ledger

CUT_SHORT = {
    "max_tokens": "The agent stopped because it reached its token limit. Send a message to go on.",
    "max_turn_requests": "The agent stopped because it reached its limit of requests. Send a message to go on.",
    "refusal": "The model declined to go on with this prompt.",
    "cancelled": "The agent cancelled its turn. Send a message to go on.",
}
REFUSED = "The agent stopped because {} refused its request. Send a message to say what it should do instead."


@dataclass(frozen=True)
class Turn:
    prompt: Message
    text: str
    images: list[tuple[str, bytes]]
    ends_with_plan: bool


@transaction.atomic
def begin_turn(claim: Claim, acp_session_id: str, *, fresh: bool) -> Turn | None:
    """Take the oldest queued prompt. A `fresh` agent has no history, so it is briefed first."""
    session = claim.current()
    prompt = messages.queued_prompts(session).first()
    if prompt is None:
        settle(session)
        return None
    handed_over = (
        fresh
        and session.task.messages.filter(
            type=MessageType.USER, status=Status.SENT, sequence__gt=session.context_from
        ).exists()
    )
    prompt.data |= {"model": session.effective_model, "handed_over": handed_over}
    prompt.sequence = messages.next_revision()
    sent = session.messages.filter(pk=prompt.pk)
    messages.change_messages(session, sent, status=Status.SENT, sequence=prompt.sequence, data=prompt.data)
    # The agent's id is kept only now that it has something to load, and a fresh one counts its cost from nothing.
    store(
        session,
        in_turn=True,
        acp_session_id=acp_session_id,
        reported_cost_usd=0 if fresh else session.reported_cost_usd,
    )
    settle(session)
    ledger.charge_session(session, turns=1)
    text = with_briefing(session.task, prompt) if fresh else prompt.text
    return Turn(prompt, with_step_rules(session, text), _images(session, prompt), _plan_would_wait(session))


def _plan_would_wait(session: Session) -> bool:
    """Whether the workflow has a person approve the plan. Where it goes straight on, the agent's own request does."""
    following = session.task.workflow_step.destination("on_turn_complete") if session.planning else None
    return session.planning and not (following and following.starts_agent)


def _images(session: Session, prompt: Message) -> list[tuple[str, bytes]]:
    ids = prompt.data.get("images", [])
    if ids and not session.capabilities.get("images"):
        warning = f"{session.agent_name} does not take images, so it got only the text of that message."
        messages.add_message(session, MessageType.WARNING, warning, data={"code": "no_images"})
        return []
    return attachments.contents(ids) if ids else []


@transaction.atomic
def finish_turn(claim: Claim, turn: Turn, result: TurnResult, *, planned: bool = False) -> None:
    """`planned` says that Kandev ended the turn at the agent's plan, which is all that its step asks for."""
    record_tokens(claim, result)
    session = claim.current()
    messages.finish_prompt(turn.prompt, result.stop_reason)
    warning = "" if planned else _why_cut_short(session, turn, result.stop_reason)
    if warning:
        messages.add_message(session, MessageType.WARNING, warning, data={"code": result.stop_reason})
    if warning or planned:
        messages.change_messages(session, messages.running_calls(session), status=Status.CANCELLED)
    if planned:
        session.task = flow.signal_step_complete(session.task)
    store(session, in_turn=False)
    settle(session)
    step = session.task.workflow_step
    complete = not warning or (result.stop_reason == "cancelled" and step.cancel_triggers_turn_complete)
    if complete and not (messages.queued_prompts(session).exists() or messages.tool_questions(session).exists()):
        flow.complete_turn(session.task)
    outbox.notify_if_at_rest(session.task)


def _why_cut_short(session: Session, turn: Turn, stop_reason: str) -> str:
    if stop_reason == "cancelled":
        asked = session.messages.filter(type=MessageType.PERMISSION, sequence__gt=turn.prompt.sequence)
        last = asked.filter(status=Status.ANSWERED).defer("detail").order_by("revision").last()
        if last and not last.data["answer"]["allowed"]:
            return REFUSED.format(last.data["answer"]["by"])
    return CUT_SHORT.get(stop_reason, "")


@transaction.atomic
def record_tokens(claim: Claim, result: TurnResult) -> None:
    session = claim.current()
    ledger.charge_session(session, input_tokens=result.input_tokens, output_tokens=result.output_tokens)
    if used := [model for model in result.models_used if model not in session.models_used]:
        store(session, models_used=session.models_used + used)


@transaction.atomic
def fail(claim: Claim, refusal: Refusal) -> None:
    end_session(claim.current(), SessionState.FAILED, error=refusal.message, code=refusal.code)


@transaction.atomic
def record_usage(claim: Claim, usage: Usage) -> None:
    """What was spent counts even when the report arrives after a stop."""
    session = Session.objects.filter(pk=claim.session.pk).first()
    if session is None:
        return
    fields: dict[str, object] = {"context_used": usage.used, "context_size": usage.size}
    if usage.cost_usd is not None:
        # The agent reports a running total. One that has gone down has started again from nothing.
        before = session.reported_cost_usd if usage.cost_usd >= session.reported_cost_usd else 0
        spent = round((session.cost_usd or 0) + usage.cost_usd - before, 8)
        ledger.charge_session(session, cost_usd=usage.cost_usd - before)
        fields |= {"cost_usd": spent, "reported_cost_usd": usage.cost_usd}
    store(session, **fields)
    budgets.enforce(session.task)
