"""Ends a session's turn or its agent."""

from django.utils import timezone

from kandev.core.records import store
from kandev.sessions import messages
from kandev.sessions.models import Ending, MessageType, Session, Status, TurnOutcome

OUTCOMES: dict[str, TurnOutcome] = {Ending.FAILED: TurnOutcome.FAILED, Ending.INTERRUPTED: TurnOutcome.INTERRUPTED}


def end_turn(session: Session, outcome: TurnOutcome) -> None:
    if session.current_turn_id:
        session.turns.filter(pk=session.current_turn_id).update(outcome=outcome, ended_at=timezone.now())
        messages.turn_changed(session, session.current_turn_id)
        store(session, current_turn=None)


def end_agent(session: Session, ending: str, *, error: str = "", code: str = "") -> None:
    """End the session's agent. Its token stops working now, and the runner ends the process at its next check."""
    gone = messages.blocking_requests(session) | messages.running_calls(session)
    messages.change_messages(session, gone, status=Status.CANCELLED)
    if error:
        messages.add_message(session, MessageType.ERROR, error, data={"code": code})
    store(session, ending=ending, epoch=session.epoch + 1, token_digest="", error=error, error_code=code)
    end_turn(session, OUTCOMES.get(ending, TurnOutcome.CANCELLED))
