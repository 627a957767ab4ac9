"""What a driver writes as a turn goes along. Each raises `Lost` once the session is no longer the driver's."""

from contextlib import suppress
from dataclasses import asdict

from django.db import transaction

from kandev.acp.events import PermissionRequest, TurnResult, Usage
from kandev.conversations import messages
from kandev.conversations.models import Message, MessageType, Session, SessionState, Status
from kandev.conversations.permissions import option_of_kind
from kandev.conversations.states import end_session, set_state, store
from kandev.errors import Refusal
from kandev.runner.briefing import with_briefing
from kandev.runner.claims import Claim, Lost
from kandev.runner.transcript import call_detail, call_summary
from kandev.tasks import flow

CUT_SHORT = {
    "max_tokens": "The agent stopped because it reached its token limit. Send a message to go on.",
    "max_turn_requests": "The agent stopped because it reached its limit of requests. Send a message to go on.",
    "refusal": "The model declined to go on with this prompt.",
    "cancelled": "The agent cancelled its turn. Send a message to go on.",
}


@transaction.atomic
def begin_turn(claim: Claim, *, brief: bool) -> Message | None:
    """Take the oldest queued prompt. Its `text` is what to send."""
    session = claim.current()
    prompt = messages.queued_prompts(session).first()
    if prompt:
        prompt.data |= {"model": session.effective_model}
        sent = session.messages.filter(pk=prompt.pk)
        messages.change_messages(session, sent, status=Status.SENT, place=messages.tick(), data=prompt.data)
        prompt.text = with_briefing(session.task, prompt) if brief else prompt.text
    _settle(session, in_turn=prompt is not None)
    return prompt


@transaction.atomic
def finish_turn(claim: Claim, prompt: Message, result: TurnResult) -> None:
    session = claim.current()
    session.messages.filter(pk=prompt.pk).update(data=prompt.data | {"finished": result.stop_reason})
    if used := [model for model in result.models_used if model not in session.models_used]:
        store(session, models_used=session.models_used + used)
    if warning := CUT_SHORT.get(result.stop_reason):
        messages.add_message(session, MessageType.WARNING, warning, data={"code": result.stop_reason})
        messages.change_messages(session, messages.running_calls(session), status=Status.CANCELLED)
    _settle(session, in_turn=False)
    if not warning and session.state != SessionState.QUEUED:
        flow.complete_turn(session.task)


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
        fields |= {"cost_usd": spent, "reported_cost_usd": usage.cost_usd}
    store(session, **fields)


@transaction.atomic
def ask_permission(claim: Claim, request: PermissionRequest, *, in_turn: bool) -> Message:
    """Record the request: open for a person, or already answered where the profile auto-approves."""
    session = claim.current()
    options = [asdict(option) for option in request.options]
    data = call_summary(request.call) | {"options": options}
    # Switching auto-approve off takes effect at once; switching it on waits for a new session.
    automatic = session.auto_approve and session.agent_profile.auto_approve and not session.agent_profile.problem
    if automatic and (option_id := option_of_kind(options, "allow_once")):
        data["answer"] = {"allowed": True, "option_id": option_id, "automatic": "auto_approve"}
    status = Status.ANSWERED if "answer" in data else Status.OPEN
    message = messages.add_message(
        session, MessageType.PERMISSION, request.call.title, status=status, data=data, detail=call_detail(request.call)
    )
    _settle_requests(session, in_turn=in_turn)
    return message


@transaction.atomic
def withdraw_request(claim: Claim, message_id: int, *, in_turn: bool) -> None:
    """The agent no longer waits for this answer."""
    with suppress(Lost):
        session = claim.current()
        still_open = messages.open_requests(session).filter(pk=message_id)
        messages.change_messages(session, still_open, status=Status.CANCELLED)
        _settle_requests(session, in_turn=in_turn)


def collect_answers(claim: Claim, waiting: list[int], *, in_turn: bool) -> list[Message]:
    """Those of the requests that are no longer open."""
    claim.current()
    if answered := list(Message.objects.filter(pk__in=waiting).exclude(status=Status.OPEN).defer("detail")):
        with transaction.atomic():
            _settle_requests(claim.current(), in_turn=in_turn)
    return answered


def _settle_requests(session: Session, *, in_turn: bool) -> None:
    # A background subagent can ask between turns. The turn that is about to begin keeps its place.
    if session.state not in (SessionState.QUEUED, SessionState.STARTING):
        _settle(session, in_turn=in_turn)


def _settle(session: Session, *, in_turn: bool) -> None:
    if messages.open_requests(session).exists():
        state = SessionState.NEEDS_INPUT
    elif in_turn:
        state = SessionState.RUNNING
    else:
        state = SessionState.QUEUED if messages.queued_prompts(session).exists() else SessionState.IDLE
    if state != session.state:
        set_state(session, state)
