"""What a driver writes as a turn begins and ends. Each raises `Lost` once the session is no longer the driver's."""

from dataclasses import dataclass

from django.db import transaction

from kandev.acp.events import TurnResult
from kandev.core.records import store
from kandev.errors import Refusal
from kandev.runner.briefing import is_command, with_briefing, with_step_rules
from kandev.runner.claims import Claim, Lost
from kandev.sessions import attachments, messages, prompts
from kandev.sessions.ending import end_turn
from kandev.sessions.models import Ending, MessageType, Prompt, Session, Status, Turn, TurnOutcome
from kandev.tasks import flow, gates, notifying, opening, stopping
from kandev.tasks.lifecycle import Event
from kandev.tasks.models import TaskState
from kandev.tasks.scheduling import settle
from kandev.tasks.sessions import is_up_to_date

CUT_SHORT = {
    "max_tokens": "The agent stopped because it reached its token limit. Send a message to go on.",
    "max_turn_requests": "The agent stopped because it reached its limit of requests. Send a message to go on.",
    "refusal": "The model declined to go on with this prompt.",
    "cancelled": "The agent cancelled its turn. Send a message to go on.",
}
REFUSED = "The agent stopped because {} refused its request. Send a message to say what it should do instead."


@dataclass(frozen=True)
class Begun:
    """A turn, and what to send for it."""

    turn: Turn
    text: str
    images: list[tuple[str, bytes]]
    ends_with_plan: bool


@transaction.atomic
def begin_turn(claim: Claim, acp_session_id: str, *, fresh: bool) -> Begun | None:
    """Take the oldest queued prompt. A `fresh` agent has no history, so it is briefed as soon as it can be."""
    session = claim.current()
    task = session.task
    if task.state != TaskState.RUNNING:
        return None
    prompt = prompts.queued(task).first()
    # The task may have been moved, changed or made to wait while its agent started.
    if prompt is None or not is_up_to_date(task) or gates.check(task) != Event.QUEUE:
        stopping.requeue(task)
        return None
    opening.refresh_step_prompt(task, [prompt])
    due = fresh or session.briefing_due
    briefed = due and not is_command(prompt.text)
    turn = _new_turn(session, prompt, fresh=fresh, briefed=briefed)
    prompt.sequence, prompt.session = messages.next_revision(), session
    prompts.change(task, [prompt], status=Status.SENT, sequence=prompt.sequence, session_id=session.pk)
    # Only now has the agent something to load.
    store(session, current_turn=turn, acp_session_id=acp_session_id, briefing_due=due and not briefed)
    task.announce("updated")
    if messages.blocking_requests(session).exists():
        settle(task)
    text = with_briefing(session, prompt) if briefed else prompt.text
    return Begun(turn, with_step_rules(session, text), _images(session, prompt), _plan_would_wait(session))


def _new_turn(session: Session, prompt: Prompt, *, fresh: bool, briefed: bool) -> Turn:
    task = session.task
    earlier = prompts.with_status(task, Status.SENT).filter(sequence__gt=session.context_from)
    if not fresh:  # it has seen its own slash commands
        earlier = earlier.exclude(session=session, text__startswith="/")
    # An agent that has loaded its history continues its running total. A fresh agent counts from zero.
    totals = task.turns.filter(utility=False).values_list("reported_total_usd", flat=True)
    turn: Turn = Turn.objects.create(
        task=task,
        session=session,
        prompt=prompt,
        handed_over=briefed and earlier.exists(),
        profile_name=session.profile_name,
        agent_name=session.agent_name,
        requested_model=session.requested_model,
        effective_model=session.effective_model,
        model_outcome=session.model_outcome,
        mode=session.effective_mode,
        auto_approve=session.auto_approve and not session.planning,
        executor=task.executor_id,
        reported_total_usd=0 if fresh else totals.last() or 0,
        user_id=task.owner_id,
        source_id=session.pk,
        title=task.title,
        tree_id=task.tree_id,
        agent_made=task.agent_made,
    )
    return turn


def _plan_would_wait(session: Session) -> bool:
    """Return whether a person approves the plan in the workflow. If not, the agent's own request asks for approval."""
    following = session.task.workflow_step.destination("on_turn_complete") if session.planning else None
    return session.planning and not (following and following.starts_agent)


def _images(session: Session, prompt: Prompt) -> list[tuple[str, bytes]]:
    if prompt.image_ids and not session.capabilities.get("images"):
        warning = f"{session.agent_name} does not take images, so it got only the text of that message."
        messages.add_message(session, MessageType.WARNING, warning, data={"code": "no_images"})
        return []
    return attachments.contents(prompt.image_ids) if prompt.image_ids else []


def is_cancel_wanted(claim: Claim, turn_id: str) -> bool:
    sessions = Session.objects.filter(pk=claim.session.pk, epoch=claim.epoch)
    if (found := sessions.values_list("current_turn", "current_turn__cancel_reason").first()) is None:
        raise Lost
    return bool(found[0] == turn_id and found[1])


@transaction.atomic
def finish_turn(claim: Claim, result: TurnResult, *, planned: bool = False) -> None:
    """End the current turn. `planned` means that Kandev ended it at the agent's plan, which completes the step."""
    session = claim.current()
    task, turn = session.task, session.current_turn
    assert turn
    cancelled = result.stop_reason == "cancelled" and not planned
    if cancelled and turn.cancel_reason:
        text = f"{turn.cancel_reason} The turn was cancelled."
        messages.add_message(session, MessageType.WARNING, text, data={"code": "budget"})
        stopping.suspend(task, Ending.STOPPED)
        return
    warning = "" if planned else _why_cut_short(session, turn, result.stop_reason)
    if warning:
        messages.add_message(session, MessageType.WARNING, warning, data={"code": result.stop_reason})
    if warning or planned:
        messages.change_messages(session, messages.running_calls(session), status=Status.CANCELLED)
    if planned:
        flow.signal_step_complete(task)
    early = TurnOutcome.CANCELLED if cancelled else TurnOutcome.CUT_SHORT
    end_turn(session, early if warning else TurnOutcome.COMPLETED)
    settle(task, released=True)
    complete = not warning or (cancelled and task.workflow_step.cancel_triggers_turn_complete)
    if complete and not (prompts.queued(task).exists() or messages.tool_questions(session).exists()):
        flow.complete_turn(task)
    notifying.finished_if_at_rest(task)


def _why_cut_short(session: Session, turn: Turn, stop_reason: str) -> str:
    if stop_reason == "cancelled" and turn.prompt:
        asked = session.messages.filter(type=MessageType.PERMISSION, sequence__gt=turn.prompt.sequence)
        last = asked.filter(status=Status.ANSWERED).defer("detail").order_by("revision").last()
        if last and not last.data["answer"]["allowed"]:
            return REFUSED.format(last.data["answer"]["by"])
    return CUT_SHORT.get(stop_reason, "")


@transaction.atomic
def fail(claim: Claim, refusal: Refusal) -> None:
    stopping.fail(claim.current().task, Ending.FAILED, error=refusal.message, code=refusal.code)
